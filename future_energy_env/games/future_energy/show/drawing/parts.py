"""The names of the picture's parts, shared by what draws them and what offers actions on them."""

PUBLIC_STACK = "public-stack"


def site_part(space: int) -> str:
    return f"site-{space}"


def link_part(link: int) -> str:
    return f"link-{link}"


def card_part(card: int) -> str:
    return f"card-{card}"


def slot_part(card: int, space: int) -> str:
    return f"slot-{card}-{space}"


def public_part(card: int) -> str:
    return f"public-{card}"
