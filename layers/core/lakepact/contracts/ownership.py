"""Who answers for a contract, and where to reach them."""

from dataclasses import dataclass

from lakepact.documents.node import Node


@dataclass(frozen=True)
class Channel:
    name: str
    url: str | None = None  # as the contract has it, so of any scheme


def owner_of(root: Node) -> str | None:
    """The serving member whose role is that of an owner, else the team, else an `owner` custom property."""
    team = root.get("team")
    serving = [each for each in team.items or team.get("members").items if not each.get("dateOut").text]
    owners = [each.first_of("name", "username") for each in serving if "owner" in each.get("role").text.lower()]
    customs = [
        item.get("value") for item in root.get("customProperties").items if item.get("property").text.lower() == "owner"
    ]
    return next((name for each in [*owners, team.get("name"), *customs] if (name := each.text.strip())), None)


def channels_of(root: Node) -> tuple[Channel, ...]:
    return tuple(Channel(item.get("channel").text, item.get("url").text or None) for item in root.get("support").items)
