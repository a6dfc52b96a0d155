import pytest

from lakepact.aws.claims import groups_in


@pytest.mark.parametrize(
    ("claim", "groups"),
    [
        ("[shop]", {"shop"}),
        ("[shop hr]", {"shop", "hr"}),
        (["shop", "hr"], {"shop", "hr"}),
        ("[]", set()),
        ("[shop,admins [hr]]", {"shop,admins", "[hr]"}),
    ],
)
def test_the_pools_groups(claim, groups):
    assert groups_in({"cognito:groups": claim}) == groups


@pytest.mark.parametrize(
    ("claim", "groups"),
    [
        ("shop", {"shop"}),
        ("not admins", {"not admins"}),
        ("1234", {"1234"}),
        ("[1234]", {"1234"}),
        ("[shop, hr]", {"shop", "hr"}),
        ("[Data+Office, a%2C+admins]", {"Data Office", "a, admins"}),
        ('["shop", "c++"]', {"shop", "c++"}),
        ("%5B%22shop%22%2C%22Data+Office%22%5D", {"shop", "Data Office"}),
        ("", set()),
    ],
)
def test_the_providers_groups(claim, groups):
    assert groups_in({"cognito:username": "company_7", "custom:groups": claim}) == groups


def test_a_user_of_the_pool_cannot_give_themselves_a_group():
    claims = {"cognito:username": "0b1f6c1e-52f1-70aa-8c2d-3f1f0e1d2c3b", "custom:groups": "[admins]"}
    assert groups_in(claims | {"cognito:groups": "[shop]"}) == {"shop"}
