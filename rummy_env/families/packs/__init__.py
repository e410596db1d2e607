"""Games with several packs or wild cards share these counts, piles and meld solver."""
