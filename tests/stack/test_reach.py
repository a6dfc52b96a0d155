import boto3

from tests.support.memory_stack import MemoryStack


def test_a_table_that_points_into_the_stacks_own_bucket_is_read_by_no_run_and_no_gate(athena, shop):
    stack, glue = MemoryStack(on_athena=True), boto3.client("glue")
    storage = glue.get_table(DatabaseName=shop.database, Name="t")["Table"]["StorageDescriptor"]
    moved = {"Name": "t", "StorageDescriptor": storage | {"Location": f"s3://{stack.stores.results.name}/documents/"}}
    glue.update_table(DatabaseName=shop.database, TableInput=moved)
    child = {"name": "child", "properties": [{"name": "id", "relationships": [{"to": "t.id"}]}]}
    stack.send(
        "contracts/sales/a.yaml", shop.contract(None, schema=[{"name": "t", "properties": [{"name": "id"}]}, child])
    )
    present = stack.clauses("case")["t:present"]
    assert present["state"] == "unverified"
    assert "belongs to the stack itself" in present["reason"]
    receipt = stack.send("deliveries/sales/case/child/1.csv", "id\n1\n")
    assert receipt["release"] is None
    assert "belongs to the stack itself" in str(receipt["findings"])
