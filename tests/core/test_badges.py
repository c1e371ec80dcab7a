"""A cost or hint on a part leaves what the part shows readable."""

from xml.etree import ElementTree

import future_energy_env as fe

HALF_HEIGHT = 10  # of a badge on the page


def parts_of(picture):
    return ElementTree.fromstring(picture).findall(".//*[@data-part]")


def badge_of(part):
    return map(float, part.get("data-badge").split())


def test_a_badge_stays_above_a_new_grounds_tag():
    state = fe.load_game("future_energy", modules=["new_grounds"]).new_state(0)
    grounds = [part for part in parts_of(state.draw()) if ": ground " in "".join(part.itertext())]
    assert len(grounds) >= 5
    for part in grounds:
        _, y = badge_of(part)
        assert y + HALF_HEIGHT <= float(part.get("cy")) + 5


def test_a_jokers_badge_lies_beside_its_die():
    picture = fe.load_game("powerline").new_state(0).draw(0)
    ends = [part for part in parts_of(picture) if part.get("data-part").startswith("end-")]
    assert len(ends) == 20
    for part in ends:
        x, y = badge_of(part)
        left, top, side = (float(part.get(key)) for key in ("x", "y", "width"))
        half_die = side / 2 - 2
        across, down = abs(x - left - side / 2) - half_die, abs(y - top - side / 2) - half_die
        assert across >= 28 or down >= HALF_HEIGHT
