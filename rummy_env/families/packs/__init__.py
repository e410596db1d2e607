"""What the games with several packs or wild cards share: counts, piles and the meld solver."""
