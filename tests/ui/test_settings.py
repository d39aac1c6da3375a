from workstation.ui.settings import Settings


def test_values_keep_their_type_across_a_restart():
    values = {"a/flag": False, "a/count": 3, "a/part": 0.5, "name": "Ёлкина, О", "list": [1, 2]}
    first = Settings()
    for key, value in values.items():
        first.set(key, value)
    first.sync()
    assert {key: Settings().get(key, type(value)()) for key, value in values.items()} == values


def test_a_missing_value_or_one_of_another_type_gives_the_default():
    settings = Settings()
    settings.set("size", "large")
    assert (settings.get("size", 4), settings.get("absent", "x")) == (4, "x")
