import ast
import base64
import importlib
import inspect
import json
from dataclasses import fields, is_dataclass, replace

import pytest
import yaml

import labsupport
from labsupport import cli
from labsupport.blueprint import Blueprint
from labsupport.blueprint.kinds import KINDS
from labsupport.grading import progress
from labsupport.grading.submission import Answer, Architecture
from labsupport.stack.exporting import ExportError, export
from labsupport.stack.exporting.kinds import EXPORTERS
from tests.account import policy, zipped
from tests.stack.exporting import gallery
from tests.stack.exporting.gallery import HANDLER, built_by

NOT_READ = {
    "api": {"deployment_id", "resources"},  # ids, and the methods have the paths
    "mapping": {"uuid", "reaches_back"},
    "subscription": {"arn"},
    "layer": {"deleted"},  # it is held only if a function still has it
    "secret": {"versions"},
}


class Tagged(yaml.SafeLoader):
    """Reads `!Ref X` as that text."""


Tagged.add_multi_constructor("!", lambda _, tag, node: f"!{tag} {node.value}")


def read(path):
    return yaml.load(path.read_bytes(), Tagged)


def properties_in(path):
    return {name: found["Properties"] for name, found in read(path)["Resources"].items()}


def files_under(folder):
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return export(built_by(*gallery.BUILDERS), tmp_path_factory.mktemp("whole"))


@pytest.fixture(scope="module")
def one_function():
    return built_by(lambda aws: aws.function("worker", HANDLER))


def with_code(built, archive, **settings):
    [function] = built.functions
    latest = function.latest
    latest = replace(
        latest, zip_base64=base64.b64encode(archive).decode(), settings=latest.settings | settings
    )
    return replace(built, functions=[replace(function, latest=latest)])


def test_every_kind_that_a_blueprint_holds_has_an_exporter():
    assert EXPORTERS.keys() == {name for name, kind in KINDS.items() if not kind.not_copied}


@pytest.mark.parametrize("name", EXPORTERS)
def test_an_exporter_reads_every_field_of_its_kind(name):
    """So that a setting which a blueprint learns to hold is not then dropped in silence."""
    kind = importlib.import_module(f"labsupport.blueprint.kinds.{name}")
    own = (kind.__name__, f"{kind.__name__}.model")
    models = (m for m in vars(kind).values() if is_dataclass(m) and m.__module__ in own)
    nodes = ast.walk(ast.parse(inspect.getsource(EXPORTERS[name])))
    used = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    assert {f.name for model in models for f in fields(model)} - used == NOT_READ.get(name, set())


def test_no_account_region_or_partition_is_written_out(whole):
    text = (whole.folder / "template.yaml").read_text(encoding="utf-8")
    assert [word for word in (gallery.ACCOUNT, gallery.REGION, "arn:aws:") if word in text] == []
    assert whole.notes == ("PartnerApiKey gets a new value, since none is written to a file.",)


def test_a_reference_gives_way_only_where_it_would_close_a_cycle(whole):
    template = read(whole.folder / "template.yaml")
    found = properties_in(whole.folder / "template.yaml")
    assert template["Resources"]["ScansBucket"]["DependsOn"] == [
        "IndexerFunctionFromScansPermission"
    ]
    assert found["IndexerFunctionFromScansPermission"]["SourceArn"] == (
        "!Sub arn:${AWS::Partition}:s3:::${ScansBucketName}"
    )
    assert found["IndexerFunction"]["Environment"]["Variables"]["BUCKET"] == "!Ref ScansBucketName"
    assert found["WorkerFunction"]["Role"] == "!GetAtt WorkerRole.Arn"
    assert found["WorkerFunction"]["Environment"]["Variables"]["JOBS"] == "!Ref JobsQueue"
    assert "${AWS::AccountId}:function:worker" in json.dumps(found["WorkerRole"])
    assert "!GetAtt ReaderRole.Arn" in json.dumps(found["CardsKey"])
    assert "!GetAtt CardsKey.Arn" in json.dumps(found["ReaderRolePolicy"])


def test_a_pattern_that_cloudformation_would_misread_stays_text(whole):
    pattern = properties_in(whole.folder / "template.yaml")["UnownedRule"]["EventPattern"]
    assert pattern.endswith('"detail": {"Ref": ["a"], "owner": [null]}}')


@pytest.mark.parametrize(
    "text",
    ["n", "1e3", "007", "!Ref X", "${X}", "a: b #c", "é\u2028😀", " a\n\tb \n", "a\nb\n\n", "\n"],
)
def test_a_learners_text_stays_text(text, one_function, tmp_path):
    variables = {"Variables": {"A": text}}
    export(with_code(one_function, zipped({}), Environment=variables), tmp_path)
    events = yaml.parse((tmp_path / "template.yaml").read_bytes())
    assert [e.tag for e in events if getattr(e, "value", None) == text] == [None]


def test_an_empty_zip_and_text_that_cannot_stay_text_are_named(one_function, tmp_path):
    built = with_code(one_function, zipped({}), Description="{{resolve:ssm:pin}}")
    empty, note = export(built, tmp_path).notes
    assert empty.startswith("functions/worker is missing")
    assert note.startswith("WorkerFunction has {{resolve:...}} in its Description")


def test_names_that_differ_only_in_case_or_punctuation_stay_apart(tmp_path):
    def build(aws):
        for name in ("pay-out", "Pay_out", "nul"):
            aws.function(name, f"NAME = {name!r}\n")
        role = "arn:aws:iam::111122223333:role/nul-role"
        code = {"ZipFile": zipped({"app.py": "NAME = 'Pay-out'\n"})}
        aws.lambda_.create_function(
            FunctionName="Pay-out", Runtime="python3.13", Handler="app.h", Role=role, Code=code
        )

    export(built_by(build), tmp_path)
    functions = [p for p in properties_in(tmp_path / "template.yaml").values() if "CodeUri" in p]
    assert len({one["CodeUri"].lower() for one in functions} - {"functions/nul/"}) == 4
    for one in functions:
        code = (tmp_path / one["CodeUri"] / "app.py").read_text(encoding="utf-8")
        assert code == f"NAME = {one['FunctionName']!r}\n"


def test_requirements_name_only_what_lambda_and_the_layers_lack(one_function, tmp_path):
    code = "import json, boto3, helper, yaml, no_such_thing\nimport aws_lambda_powertools\n"
    layer = "arn:aws:lambda:ap-southeast-1:017000801446:layer:AWSLambdaPowertoolsPythonV3-x:7"
    built = with_code(one_function, zipped({"app.py": code, "helper.py": ""}), Layers=[layer])
    [note] = export(built, tmp_path).notes
    listed = (tmp_path / "functions/worker/requirements.txt").read_text(encoding="utf-8")
    assert listed == f"PyYAML=={yaml.__version__}\n"
    assert note.startswith("functions/worker imports no_such_thing,")


def test_a_zip_cannot_put_a_file_outside_its_folder(one_function, tmp_path):
    names = ["app.py", "../../../out.py", f"{tmp_path}/root.py", "C:/drive.py", "APP.py"]
    exported = export(with_code(one_function, zipped(dict.fromkeys(names, ""))), tmp_path / "p")
    assert files_under(tmp_path) == ["p/README.md", "p/functions/worker/app.py", "p/template.yaml"]
    assert len(exported.notes) == 4


def test_damaged_code_is_explained(one_function, tmp_path):
    with pytest.raises(ExportError, match="code is damaged"):
        export(with_code(one_function, b"no zip"), tmp_path)
    assert files_under(tmp_path) == []


def test_what_a_template_cannot_hold_is_named(tmp_path):
    def build(aws):
        gone, kms = aws.queue("gone"), aws.client("kms")
        aws.queue("orders", dlq=gone)
        aws.sqs.delete_queue(QueueUrl=gone.url)
        worker = aws.function("worker", f"HOME = '{gallery.ACCOUNT}'\n")
        aws.lambda_.publish_version(FunctionName="worker")
        aws.lambda_.update_function_configuration(FunctionName="worker", Timeout=9)
        key = kms.create_key()["KeyMetadata"]["KeyId"]
        kms.create_grant(KeyId=key, GranteePrincipal=worker.role, Operations=["Decrypt"])
        aws.client("ssm").put_parameter(Name="pin", Value="hunter2", Type="SecureString")
        aws.client("secretsmanager").create_secret(Name="token", SecretString="hunter2")
        gallery.rest_api(aws)
        client = aws.client("apigateway")
        [api] = client.get_rest_apis()["items"]
        root = {"restApiId": api["id"], "resourceId": api["rootResourceId"]}
        client.put_method(**root, httpMethod="GET", authorizationType="NONE")

    exported = export(built_by(build), tmp_path)
    readme = (tmp_path / "README.md").read_text(encoding="utf-8")
    expected = [
        "ShopApi is exported as its stage v1 serves it",
        "functions/worker/app.py has the account 111122223333 written in it",
        "WorkerFunction lacks its earlier versions",
        "The parameter pin is left out",
        "TokenSecret has no value",
        "EncryptionKey lacks its 1 grant",
        "OrdersQueue names arn:aws:sqs:ap-southeast-1:111122223333:gone, which is not in",
    ]
    assert len(exported.notes) == len(expected)
    assert [one for one in expected if one not in readme or one not in repr(exported)] == []
    assert not any(b"hunter2" in (tmp_path / path).read_bytes() for path in files_under(tmp_path))


def test_resources_that_need_each_other_are_named(tmp_path):
    def build(aws):
        first = aws.queue("first")
        redrive = {"deadLetterTargetArn": aws.queue("second", dlq=first).arn, "maxReceiveCount": 1}
        attributes = {"RedrivePolicy": json.dumps(redrive)}
        aws.sqs.set_queue_attributes(QueueUrl=first.url, Attributes=attributes)

    [note] = export(built_by(build), tmp_path).notes
    assert note.startswith("SecondQueue needs FirstQueue, which in turn has to wait for it")


def test_an_id_that_aws_makes_up_goes_from_one_regions_output_to_anothers_parameter(tmp_path):
    def build(aws):
        key = aws.client("kms", "eu-west-1").create_key()["KeyMetadata"]["Arn"]
        aws.function("worker", HANDLER, ())
        document = policy(gallery.allow("kms:Decrypt", key))
        aws.iam.put_role_policy(RoleName="worker-role", PolicyName="k", PolicyDocument=document)

    first, second = export(built_by(build), tmp_path).templates
    assert (first.name, second.name) == ("template-eu-west-1.yaml", "template.yaml")
    assert read(first)["Outputs"] == {"EncryptionKeyArn": {"Value": "!GetAtt EncryptionKey.Arn"}}
    assert list(read(second)["Parameters"]) == ["EncryptionKeyArn"]
    assert "!Ref EncryptionKeyArn" in json.dumps(properties_in(second)["WorkerRole"])


@pytest.mark.parametrize("target", ["mine", "mine/notes.txt", "mine/notes.txt/below"])
def test_a_learners_files_are_left_alone(target, one_function, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/notes.txt").write_bytes(b"mine")
    with pytest.raises(ExportError, match=r"Name a.* folder"):
        export(one_function, tmp_path / target)
    assert files_under(tmp_path) == ["mine/notes.txt"]
    assert (tmp_path / "mine/notes.txt").read_bytes() == b"mine"


def test_an_empty_architecture_writes_nothing(tmp_path):
    with pytest.raises(ExportError, match="nothing to export"):
        export(Blueprint(), tmp_path / "new")
    assert not (tmp_path / "new").exists()


def save(workspace, **submissions):
    with progress.editing(workspace / "progress.json") as saved:
        for name, submission in submissions.items():
            saved.record(name.replace("_", "-")).add("passed", submission)


def test_a_lab_exports_what_is_built_or_what_was_saved(one_function, workspace):
    lab = labsupport.start("01")
    try:
        lab.stage("redrive-policy")
        lab.cloud.client("iam").create_role(
            RoleName="idle", AssumeRolePolicyDocument=json.dumps(one_function.roles[0].trust_policy)
        )
        first, again = lab.export(), lab.export()
        with pytest.raises(ExportError, match="mapping has no saved architecture"):
            lab.export("mapping")
        save(workspace, mapping=Architecture(one_function))
        saved = lab.export("mapping", folder=workspace / "mine")
    finally:
        lab.close()
    assert first.folder == workspace / "exports/redrive-policy"
    assert again.folder == workspace / "exports/redrive-policy-2"
    assert "PaymentsQueue" in properties_in(first.folder / "template.yaml")
    assert first.notes == ("The role idle is left out, since nothing uses it.",)
    assert list(properties_in(saved.folder / "template.yaml")) == ["WorkerFunction", "WorkerRole"]


def test_the_command_exports_from_saved_progress(one_function, workspace, tmp_path, capsys):
    def says(*arguments):
        status = cli.main(["stack", "export", *map(str, arguments)])
        return status, "".join(capsys.readouterr())

    assert "no checked architecture" in says()[1]
    save(workspace, mapping=Architecture(one_function), empty_dlq=Answer("a"))
    assert says()[0] == 0
    assert (workspace / "exports/mapping/template.yaml").exists()
    save(workspace, timeouts=Architecture(one_function))
    assert "You have checked mapping, timeouts." in says()[1]
    assert "Did you mean 'timeouts'?" in says("timeout")[1]
    assert says("timeouts", "--out", tmp_path / "out")[0] == 0
    status, said = says("timeouts", "--out", tmp_path / "out")
    assert (status, "has been left as it is" in said) == (2, True)
