import json

from hypothesis import given
from hypothesis import strategies as st

from autopyverifier_sandbox._contexts import copier

VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=2), inner) | st.tuples(inner),
    max_leaves=12,
)


def ruin(value):
    if isinstance(value, (dict, list, tuple)):
        for child in list(value.values() if isinstance(value, dict) else value):
            ruin(child)
    if isinstance(value, (dict, list)):
        value.clear()


@given(VALUES)
def test_ruining_one_copy_leaves_the_next_whole(context):
    expected = json.dumps(context)
    copy = copier(context)
    ruin(copy())
    assert json.dumps(copy()) == expected


def test_a_context_may_contain_itself():
    context = {}
    context["self"] = context
    copy = copier(context)()
    assert copy["self"] is copy is not context
