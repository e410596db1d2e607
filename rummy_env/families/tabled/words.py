"""Rules in words that every kalooki has."""

from rummy_env.families.tabled.voids import MAX_VOIDS

VOID_DEALS = (
    f"Nobody scores a void deal, and it is dealt again. After {MAX_VOIDS} in a row, the next void "
    "deal costs every player the value of their hand."
)
