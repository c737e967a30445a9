"""Building: a count that each message must change exactly once."""

import json
from dataclasses import dataclass
from decimal import Decimal

from .. import judge
from ..judge import Modelled, Sample, Work
from ..staging import Builder, Given
from ..staging.packing import Source
from ..wording import times
from .task import Task

_PRODUCT, _OPENING, _FEWEST, _STEP = "crate-7", 10**14 + 7, 3, 1_000
LONGEST_ID = 64

_UNWRITTEN = Source.of("""
def handler(event, context):
    raise NotImplementedError("Nobody has written this yet.")
""")


@dataclass(frozen=True)
class StockTerms:
    queue: str
    function: str
    table: str
    key: str
    counter: str
    units_field: str
    sign: int
    hours: int

    @property
    def noun(self) -> str:
        return "delivery" if self.sign > 0 else "pick"


class _Movements(Modelled):
    """Each is a thousand times its product's last, so the count tells how often each counted.

    A sample's values may name a `product` of its own, and that product's `opening` count.
    """

    resent_with = ("sent_at",)

    def __init__(self, terms: StockTerms) -> None:
        self.noun, self.plural = terms.noun, "deliveries" if terms.sign > 0 else None
        self.queue, self._terms = terms.queue, terms

    def prepare(self, builder: Builder) -> None:
        self.tidy(builder)

    def tidy(self, builder: Builder) -> None:
        self._scales: dict[str, int] = {}
        self._open(builder, _PRODUCT, _OPENING)

    def precede(self, builder: Builder, work: Work) -> None:
        if "product" in work.values:
            self._open(builder, **work.values)
        else:
            self._scales[work.id] = _STEP ** len(self._scales)

    def _open(self, builder: Builder, product: str, opening: int) -> None:
        item = {self._terms.key: {"S": product}, self._terms.counter: {"N": str(opening)}}
        builder.cloud.client("dynamodb").put_item(TableName=self._terms.table, Item=item)

    def send(self, builder: Builder, work: Work) -> None:
        terms, product = self._terms, work.values.get("product", _PRODUCT)
        units = _FEWEST * self._scales.get(work.id, 1)
        body = {"id": work.id, terms.key: product, terms.units_field: units}
        text = json.dumps(body | {"sent_at": builder.cloud.now.isoformat()})
        builder.sqs.send_message(QueueUrl=builder.queue_url(terms.queue), MessageBody=text)

    def wanted_state(self, work: Work) -> str:
        return "counted once"

    def state(self, builder: Builder, work: Work) -> str:
        terms = self._terms
        key = {terms.key: {"S": work.values.get("product", _PRODUCT)}}
        found = builder.cloud.client("dynamodb").get_item(TableName=terms.table, Key=key)
        if (number := found.get("Item", {}).get(terms.counter, {}).get("N")) is None:
            return f"in an item with no number as its {terms.counter}"
        change = Decimal(number) - work.values.get("opening", _OPENING)
        if change * terms.sign < 0 or change % _FEWEST:
            return f"in an item whose {terms.counter} changed by {change:+}"
        counted = abs(int(change)) // self._scales.get(work.id, 1) % _STEP // _FEWEST
        return f"counted {times(counted)}" if counted else "not counted"


class Stock(Task):
    id, title, Terms = "stock", "Keep the count", StockTerms
    provoked_errors = ("ClientError", "BatchProcessingError", "Runtime.ExitError")
    terms: StockTerms

    def declare(self) -> None:
        terms = self.terms
        self.needs = (("queue", terms.queue), ("function", terms.function), ("table", terms.table))
        self.work = _Movements(terms)
        moved = f"{'added to' if terms.sign > 0 else 'taken from'} its product's `{terms.counter}`"
        self.guarantees = (
            judge.ends_as_modelled(f"each {terms.noun} {moved} exactly once"),
            judge.cleared(),
        )
        self.under = (
            judge.samples(
                f"other products, a count that {'starts' if terms.sign > 0 else 'ends'} at 0, and "
                "long ids that differ only at one end",
                "other message",
                *self._samples(),
            ),
            judge.repeats(within=3_600 * terms.hours),
            judge.batches(3),
            judge.races(),
            judge.conflicts(),
            judge.crashes(twice=False),
        )

    def _samples(self) -> list[Sample]:
        noun, is_adding = self.terms.noun, self.terms.sign > 0
        edge = {"product": "crate-70", "opening": 0 if is_adding else _FEWEST}
        # This leaves room for the two ends, and for a story's number of three digits.
        middle = f"{noun}-{{story}}-" + "0" * (LONGEST_ID - len(f"n-{noun}-999-a10"))
        return [
            Sample("of another product", {"product": "Big box/2", "opening": 50}),
            Sample(f"the {'first' if is_adding else 'last'} of its product's stock", edge),
            *(
                Sample("with an id like another's", name=f"{start}-{middle}{end}")
                for start, end in (("n", "a10"), ("n", "a1"), ("n", "A1"), ("s", "a1"))
            ),
        ]

    def stage(self, builder: Builder) -> Given:
        terms = self.terms
        stock, scratch = builder.table(terms.table, terms.key), builder.table("scratch", "id")
        dlq = builder.queue(f"{terms.queue}-dlq")
        queue = builder.queue(terms.queue, dlq, 10, VisibilityTimeout=60)
        tables = {"STOCK": stock.name, "SCRATCH": scratch.name}
        function = builder.function(terms.function, _UNWRITTEN, 10, tables)
        for name, table in (("stock", stock), ("scratch", scratch)):
            builder.allow(function.role_name, ["dynamodb:*"], table.arn, name)
        responses = ["ReportBatchItemFailures"]
        builder.mapping(queue, function, BatchSize=1, FunctionResponseTypes=responses)
        self.work.prepare(builder)
        return Given(queue=queue, function=function, stock=stock, scratch=scratch)
