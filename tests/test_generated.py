from schemas.generate import files


def test_the_schemas_and_the_settings_page_are_current():
    stale = [path.name for path, text in files().items() if path.read_text("utf-8") != text]
    assert not stale, "run `make generated`"
