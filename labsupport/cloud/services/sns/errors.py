"""SNS's refusals."""

from ...runtime.arns import parse
from ...runtime.errors import AwsError
from ...runtime.service import Call

PAGING = ("NextToken", "", "NextToken")  # a caller cannot choose the size


def refusal(code: str, message: str, status: int = 400) -> AwsError:
    return AwsError(code, message, status, blames_sender=True)


def invalid(what: str) -> AwsError:
    return refusal("InvalidParameter", f"Invalid parameter: {what}")


def check_arn(parameter: str, arn: str) -> None:
    if not arn:
        raise invalid(f"{parameter} Reason: no value for required parameter")
    if (elements := len(arn.split(":"))) < 6:
        raise invalid(f"{parameter} Reason: An ARN must have at least 6 elements, not {elements}")
    if parse(arn).service != "sns":
        raise invalid(parameter)


def check_region(call: Call, topic_arn: str) -> None:
    """A client reaches only the topics of its own Region."""
    check_arn("TopicArn", topic_arn)
    if parse(topic_arn).region != call.region:
        raise invalid("TopicArn")


def not_found(what: str) -> AwsError:
    return refusal("NotFound", f"{what} does not exist", 404)
