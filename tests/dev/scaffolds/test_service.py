import pytest

from labsupport import places
from labsupport.dev.scaffolds import service
from tests.dev.scaffolds.clone import Clone
from tests.dev.scaffolds.refusals import refusal

AN_OPERATION = """
    @operation()
    def list_regions(self, call):
        return {"Regions": [{"RegionName": self.cloud.region}]}
"""
ITS_TEST = """

def test_through_boto3(aws, cloud):
    client = aws.client(NAME)
    assert client.list_regions()["Regions"] == [{"RegionName": cloud.region}]
    with pytest.raises(NotModelledError, match="the parameter MaxResults of account ListRegions"):
        client.list_regions(MaxResults=1)
    with pytest.raises(NotModelledError, match="account GetContactInformation"):
        client.get_contact_information()
    assert cloud.account == "111122223333"
"""


def test_a_new_service_is_found_and_answers_only_what_is_written(tmp_path):
    """This one's name is also an attribute of the cloud, which it must not displace."""
    clone = Clone(tmp_path / "clone")
    clone.run("labsupport", "dev", "new-service", "account")
    folder, test = "labsupport/cloud/services/account_", "tests/rules/test_account.py"
    modules = {f"{folder}/{module}.py" for module in ("__init__", "service", "account_api")}
    assert clone.changed() == {*modules, test}

    api = clone.root / folder / "account_api.py"
    api.write_text(api.read_text().replace("import Api", "import Api, operation") + AN_OPERATION)
    with (clone.root / test).open("a") as file:
        file.write(ITS_TEST)
    of_every_service = ["tests/cloud/test_services.py", "tests/test_registries.py"]
    chosen = ["-k", "account or every_resource"]
    assert "5 passed" in clone.run("pytest", "-q", test, *of_every_service, *chosen)


@pytest.fixture
def tree(tmp_path, monkeypatch):
    monkeypatch.setattr(places, "COURSE", tmp_path)
    monkeypatch.setattr(service, "_SERVICES", tmp_path)
    (tmp_path / "tests" / "rules").mkdir(parents=True)
    return tmp_path


def test_the_spec_has_the_other_names_that_aws_gives_it(tree):
    service.create("lex-runtime")
    spec = (tree / "lex_runtime" / "__init__.py").read_text()
    assert 'iam_prefix="lex",' in spec
    assert 'endpoint_prefix="runtime.lex",' in spec


@pytest.mark.parametrize(
    ("name", "says"),
    [
        ("secrets-manager", "Did you mean 'secretsmanager'"),
        ("../up", "botocore has no service '../up'"),
        ("sqs", "has sqs already"),
        ("apigatewayv2", "has apigatewayv2 already"),
        ("s3control", "Add it to `other_names` in the ServiceSpec of s3"),
    ],
)
def test_an_unknown_or_taken_name_is_refused(tree, name, says, capsys):
    assert says in refusal(tree, capsys, "new-service", name)


def test_a_test_file_in_the_way_is_left_alone(tree, capsys):
    (tree / "tests" / "rules" / "test_polly.py").write_text("mine")
    assert "test_polly.py exists" in refusal(tree, capsys, "new-service", "polly")
