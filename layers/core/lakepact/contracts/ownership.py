"""Who owns a contract, and where to reach them."""

from dataclasses import dataclass

from lakepact.documents.node import Node


@dataclass(frozen=True)
class Channel:
    name: str
    url: str | None = None  # as the contract has it, so of any scheme


def owner_of(root: Node) -> str | None:
    """The current team member with an owner's role, else the team, else an `owner` custom property."""
    team = root.get("team")
    current = [member for member in team.items or team.get("members").items if not member.get("dateOut").text]
    owners = [member.first_of("name", "username") for member in current if "owner" in member.get("role").text.lower()]
    customs = [
        item.get("value") for item in root.get("customProperties").items if item.get("property").text.lower() == "owner"
    ]
    return next((name for node in [*owners, team.get("name"), *customs] if (name := node.text.strip())), None)


def channels_of(root: Node) -> tuple[Channel, ...]:
    return tuple(Channel(item.get("channel").text, item.get("url").text or None) for item in root.get("support").items)
