from autopyverifier.propose.model._fields import describe_fields


def outline(contexts):
    return list(describe_fields(list(contexts)))


def test_every_kind_of_item_is_listed_with_its_own_keys_even_if_rare():
    items = [{"type": "length", "most": n} for n in range(40)]
    items += [{"type": "word", "word": "cat"}] * 20 + [{"type": "rhyme", "strict": True}]
    assert outline({"rules": [item]} for item in items) == [
        f'context["rules"][i](where type is "{kind}"){rest}'
        for kind, rest in [
            ("length", '["most"] (40 times): from 0 to 39'),
            ("length", '["type"] (40 times): "length"'),
            ("rhyme", '["strict"] (1 times): true'),
            ("rhyme", '["type"] (1 times): "rhyme"'),
            ("word", '["type"] (20 times): "word"'),
            ("word", '["word"] (20 times): "cat"'),
        ]
    ]


def test_mixed_types_and_missing_fields_are_named():
    assert outline([{"a": 1}, {"a": "x"}, {"a": None}, {}]) == [
        'context["a"] (3 times): 1 or "x" or null'
    ]


def test_free_form_and_deep_objects_stay_short():
    deep = {}
    for _ in range(50):
        deep = {"inner": [deep]}
    lines = outline({"free": {f"key{n}": "v" * 999 + str(n)}, "deep": deep} for n in range(300))
    assert lines[0].startswith('context["free"][KEY] (300 times)')
    assert len("".join(lines)) < 1000
