"""`lakepact rebuild`."""

from lakepact.aws.messaging import SqsQueue
from lakepact.cli.options import DEFAULT_STACK, StackName
from lakepact.cli.output import Format, refusals_reported
from lakepact.cli.stacks import open_stack
from lakepact.cli.text import say
from lakepact.stack.messages import SweepRequest


def command(stack_name: StackName = DEFAULT_STACK) -> None:
    """Have a stack derive all its compliance JSON again, from the registry and the stored runs."""
    with refusals_reported(Format.TEXT), open_stack(stack_name) as stack:
        SqsQueue(stack.service("sqs"), stack.outputs["SweepQueue"]).send(SweepRequest(rebuild=True))
    say("The rebuild has started. It reads stored results, and repeats no run.")
