from labsupport.cloud.runtime.arns import parse
from labsupport.judge.strangers import names_like, operations_like, senders_like

TOPIC = "arn:aws:sns:eu-west-1:111122223333:orders.fifo"


def test_each_sender_differs_in_one_part_and_every_part_is_varied():
    own = parse(TOPIC)._asdict()
    changed = [
        tuple(part for part, value in sender.arn._asdict().items() if value != own[part])
        for sender in senders_like(TOPIC)
    ]
    assert set(changed) == {("resource",), ("account",), ("region",)}


def test_a_fifo_name_stays_one():
    assert all(name.endswith(".fifo") for name in names_like("orders.fifo").values())


def test_a_call_has_look_alikes_by_beginning_by_ending_and_in_another_service():
    found = operations_like("dynamodb", ["DeleteTable"], but_not=["DeleteItem"])
    assert {("dynamodb", "DeleteBackup"), ("dynamodb", "UpdateTable")} <= set(found)
    assert ("timestream", "DeleteTable") in found
    assert not {("dynamodb", "DeleteTable"), ("dynamodb", "DeleteItem")} & set(found)


def test_reads_are_look_alikes_of_reads_alone():
    assert not any(other.is_read for other in operations_like("dynamodb", ["DeleteTable"]))
    assert ("dynamodb", "ListGlobalTables") in operations_like("dynamodb", ["ListTables"])
