"""The game in words: action names, what happened, what is asked, and why a move is refused."""

from collections.abc import Sequence

from future_energy_env.compiled import NOBODY, NONE, has, members
from future_energy_env.core.backend import RawEvent
from future_energy_env.core.ruleset import seat_name
from future_energy_env.games.future_energy.engine.board import matching_sites
from future_energy_env.games.future_energy.engine.planning import (
    idle_engineers,
    is_purchase,
    plan_of,
    purchase_price,
)
from future_energy_env.games.future_energy.engine.records import Position, Rules
from future_energy_env.games.future_energy.engine.terms import (
    ACTION_LAYOUT,
    CONTRACT_SPACES,
    FUEL_SETS,
    Act,
    Effect,
    EndCause,
    EventKind,
    Phase,
    PlanningAction,
    Tile,
)
from future_energy_env.games.future_energy.setup.components import FUELS
from future_energy_env.games.future_energy.setup.variant import Variant

SECRET = -1  # in place of a certificate's value

_EFFECTS = {
    "money": "gain €{amount}",
    "points": "gain {amount} points",
    "lines": "lay {amount} free line(s), even beside a rival's",
    "move_line": "move a line to an empty link",
    "move_line_anywhere": "move a line, even beside a rival's",
    "sell_certificate": "sell a certificate for its value + €{amount}",
    "shift_plant": "shift a plant to an empty neighbouring space",
    "free_step": "move the crew one link for free",
    "return_plant": "return a plant from a contract to the supply",
    "joint_plants": "build {amount} plant(s) beside a rival's",
    "extra_plant": "build {amount} extra plant(s) on an own site",
    "free_contract": "take a contract for free",
    "swap_tiles": "swap two fuel tiles",
    "double_oil": "add a second plant under an oil icon",
    "repeat_action": "repeat a planning action",
    "bought_lines": "lay {amount} bought line(s)",
    "oil_extras": "build up to {amount} more oil plant(s) from other contracts",
    "store_nuclear": "put the nuclear tile on the nuclear board or in the collection",
}
_SECOND_CHOICES = {
    Effect.MOVE_LINE: "choose the line's new link",
    Effect.MOVE_LINE_ANYWHERE: "choose the line's new link",
    Effect.SHIFT_PLANT: "shift the plant left or right",
    Effect.JOINT_PLANTS: "choose a site with a rival's plant",
    Effect.EXTRA_PLANT: "choose a site with an own plant",
    Effect.SWAP_TILES: "choose the other tile",
}
_DECISIONS = {
    "line": "lays a line on {}",
    "lift": "picks up the line on {}",
    "move": "moves the crew to {}",
    "step": "walks the crew to {}",
    "pass": "walks the crew to {}",
    "site": "chooses {}",
    "contract": "takes the contract {}",
    "plant": "picks the plant on {}",
    "public": "takes the public contract {}",
    "use": "uses the public contract {}",
    "pay": "hands in {}",
    "sell": "sells a certificate worth {}",
    "shift": "shifts it {}",
    "nuclear": "puts the nuclear tile in the {}",
    "public_stack": "takes the top public contract",
    "two_lines": "buys two lines",
    "end_planning": "ends planning",
    "decline": "declines",
    "end_turn": "ends the turn",
}
_END_CAUSES = {
    EndCause.LAST_LINE: "a player's last line is laid",
    EndCause.LAST_CONTRACT: "the last contract is on display",
    EndCause.ROUND_LIMIT: "the round limit is reached",
}


def describe_effect(effect: str, amount: int) -> str:
    return _EFFECTS[effect].format(amount=amount).replace("(s)", "" if amount == 1 else "s")


def describe_contract(variant: Variant, card: int) -> str:
    contract = variant.contracts[card]
    return f"{', '.join(contract.icons)}; {contract.points} points"


def describe_public(variant: Variant, card: int) -> str:
    public = variant.public_contracts[card]
    effect = describe_effect(public.effect, public.amount)
    return f"hand in {', '.join(public.tiles)} to {effect}; {public.points} points"


def replaced_tiles(variant: Variant, card: int, fuels: int) -> list[str]:
    """The public contract's tiles that need a substitute, if that set of fuels is handed in."""
    tiles = variant.public_contracts[card].tiles
    return [tile for tile in tiles if not has(fuels, FUELS.index(tile))]


def describe_end(cause: int) -> str:
    return _END_CAUSES[EndCause(cause)]


def describe_decision(event: RawEvent, name: str) -> str:
    if event.amount and event.subject in (Act.END_PLANNING, Act.DECLINE, Act.END_TURN):
        return ""
    phrase = _DECISIONS[ACTION_LAYOUT[event.subject].kind]
    return f"{seat_name(event.player)} {phrase.format(name.partition(' ')[2])}"


def describe_event(variant: Variant, event: RawEvent) -> str:
    who, subject, amount = seat_name(event.player), event.subject, event.amount
    whom = "the bank" if event.other == NOBODY else seat_name(event.other)
    match event.kind:
        case EventKind.ROUND:
            return f"Round {subject}"
        case EventKind.REVENUE:
            return f"{who} collects €{amount} revenue"
        case EventKind.PURCHASE:
            return f"{who} pays €{amount} to the bank"
        case EventKind.CONTRACT_SHOWN:
            return f"The contract {variant.cards[subject]} enters the display"
        case EventKind.PUBLIC_SHOWN:
            return f"The public contract {variant.publics[subject]} enters the display"
        case EventKind.PUBLIC_DRAWN:
            return f"{who} draws {variant.publics[subject]}"
        case EventKind.PUBLIC_USED:
            public = variant.public_contracts[subject]
            return f"{who} scores {amount} points: {describe_effect(public.effect, public.amount)}"
        case EventKind.TOLL:
            return f"{who} pays €{amount} in tolls to {whom}"
        case EventKind.PASS_SPENT:
            return f"{who} spends a nuclear pass to reach {variant.spaces[subject]}"
        case EventKind.CREW_STAYS:
            return f"{who} can reach no matching tile; the crew stays in {variant.spaces[subject]}"
        case EventKind.TILE_TAKEN:
            return f"{who} takes the {Tile(subject).label} tile"
        case EventKind.NEW_GROUND:
            ground = variant.new_grounds[subject]
            effect = describe_effect(ground.effect, ground.amount)
            return f"{who} uses the ground {variant.grounds[subject]}: {effect}"
        case EventKind.PLANT_BUILT:
            plants = "a plant" if amount == 1 else f"{amount} plants"
            return f"{who} builds {plants} in {variant.spaces[subject]}"
        case EventKind.CERTIFICATE:
            return f"{who} draws a certificate" + ("" if amount == SECRET else f" worth {amount}")
        case EventKind.INCOME:
            return f"{who} gains €{amount}"
        case EventKind.GROUND_POINTS:
            return f"{who} scores {amount} points"
        case EventKind.COMPLETION:
            payout = variant.components.payouts.completion
            return f"{who} completes {variant.cards[subject]} for {amount} points and €{payout}"
        case EventKind.OFFER:
            return f"{who} offers {whom} a joint build ({Tile(subject).label})"
        case EventKind.JOINT_BUILD:
            return f"{who} accepts, and pays €{amount} to {whom}"
    return f"This round is the last: {describe_end(subject)}"


def prompt(variant: Variant, state: Position) -> str:
    here, has_cards = variant.spaces[state.crew], state.public_hand[state.turn] != 0
    match state.phase:
        case Phase.MUST_BUY if variant.options.cards_before_purchase and has_cards:
            return "buy the construction contract that is owed, or first use a public contract"
        case Phase.MUST_BUY:
            return "buy a construction contract, having no plant on one"
        case Phase.PLAN:
            return "buy lines, or end planning" if state.owes_contract else "plan, or end planning"
        case Phase.PAY:
            return f"choose the tiles to hand in for {variant.publics[state.picked]}"
        case Phase.MOVE:
            return f"move the crew from {here} to a matching tile"
        case Phase.BUILD:
            return f"pick the plant to build in {here}"
        case Phase.OFFER:
            return (
                f"join {seat_name(state.turn)} in {here} with a plant from under "
                f"{Tile(state.built_icon).label} for €{variant.components.prices.joint_build}, "
                "or decline"
            )
        case Phase.CLOSE:
            return "use a public contract, or end the turn"
        case Phase.EFFECT if state.picked != NONE:
            return _SECOND_CHOICES[Effect(state.effect)]
        case Phase.EFFECT:
            text = describe_effect(Effect(state.effect).label, state.amount)
            return text + (", or decline" if state.optional else "")
    return "the game is over"


def why_illegal(variant: Variant, rules: Rules, state: Position, action: int, name: str) -> str:
    """The likeliest reason why the action is illegal. It only explains: the mask decides."""
    if name.startswith("unused"):
        return "these components do not use that action"
    kind, _, part, _ = ACTION_LAYOUT[action]
    reason = None
    if state.phase == Phase.PLAN or (
        state.phase == Phase.MUST_BUY and kind == "use" and rules.cards_before_purchase
    ):
        reason = _why_not_planned(rules, state, action)
    elif state.phase == Phase.MOVE and kind in ("move", "step", "pass"):
        reason = _why_not_moved(variant, state, kind, part)
    return reason or f"the player is to {prompt(variant, state)}, and this is no way to do that"


def _why_not_planned(rules: Rules, state: Position, action: int) -> str | None:
    player, (kind, _, part, _) = state.player, ACTION_LAYOUT[action]
    if kind in ("public", "public_stack", "use") and not rules.public_contracts:
        return "the module public_contracts is off"
    if kind == "use":
        held = has(state.public_hand[player], part)
        return "the tiles to pay for it are lacking" if held else "the player does not hold it"
    if not is_purchase(state, action):
        return None
    plan = plan_of(action)
    if has(state.plans_taken, plan):
        return "that planning action has been taken this turn"
    if idle_engineers(state) <= 0:
        return "every engineer is busy"
    if plan == PlanningAction.CONTRACT and state.owes_contract:
        return "only lines may be bought, since the owed construction contract could not be"
    display = list(state.display)[: state.display_size]
    if kind == "contract" and part not in display:
        return "that contract is not on display"
    price = purchase_price(rules, state, action)
    if price > state.money[player]:
        return f"it costs €{price}, and the player has €{state.money[player]}"
    if kind == "contract":
        return "the supply has too few plants to fill it"
    if plan == PlanningAction.CONTRACT:
        return "that public contract is not there to take"
    if state.line_supply[player] < (2 if plan == PlanningAction.TWO_LINES else 1):
        return "the supply has too few lines"
    return "that link is taken or closed" if kind == "line" else "fewer than two links are empty"


def _why_not_moved(variant: Variant, state: Position, kind: str, space: int) -> str:
    tile = state.tile[space]
    if kind != "move" and variant.options.routes != "free":
        return "with routes='cheapest' only destinations are chosen"
    if kind != "move" and space not in variant.neighbours[state.crew]:
        return "no open link leads there from the crew"
    if kind == "move" and tile == NONE:
        return "a move must end on a tile"
    if tile not in (NONE, Tile.GROUND) and not has(matching_sites(state, state.player), space):
        return f"the player has no plant under {Tile(tile).label}"
    if has(state.visited, space):
        return "the crew has been there on this move"
    if kind == "pass" and not state.passes:
        return "the player has no nuclear pass left"
    return f"no route that way can be completed with €{state.money[state.player]}"


def action_names(variant: Variant) -> list[str]:
    """Each action's name in records and `parse_action`; "unused 97" if the components lack it."""
    slots = [
        variant.slot_name(card * CONTRACT_SPACES + space) if space < len(contract.icons) else None
        for card, contract in enumerate(variant.contracts)
        for space in range(CONTRACT_SPACES)
    ]
    subjects = {
        "link": variant.links,
        "site": variant.spaces,
        "card": variant.cards,
        "public": variant.publics,
    }
    by_kind: dict[str, Sequence[str | None]] = {
        "plant": slots,
        "pay": ["+".join(FUELS[fuel] for fuel in members(paid)) for paid in range(1, FUEL_SETS)],
        "sell": [str(value) for value in variant.certificate_values],
        "shift": ["left", "right"],
        "nuclear": ["board", "collection"],
    }
    names = [f"unused {action}" for action in range(len(ACTION_LAYOUT))]
    for group in ACTION_LAYOUT.groups:
        if group.count == 1:
            names[group.first] = group.kind.replace("_", " ")
            continue
        listed = by_kind[group.kind] if group.kind in by_kind else subjects[str(group.block)]
        for offset, subject in enumerate(listed):
            if subject is not None:
                names[group.first + offset] = f"{group.kind} {subject}"
    return names


def reversed_link_actions(variant: Variant) -> dict[str, int]:
    return {
        f"{kind.label} {name}": kind + link
        for kind in (Act.LINE, Act.LIFT)
        for name, link in variant.reversed_links.items()
    }
