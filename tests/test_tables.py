import pytest
import yaml

from dmlcheck.tables import FOLDER, rows, table


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.yaml")), ids=lambda path: path.stem)
def test_a_table_is_read_as_a_yaml_library_reads_it(path):
    assert table(path.stem) == yaml.load(path.read_text(), yaml.CSafeLoader)


def test_an_operator_that_is_not_listed_has_no_rows():
    assert rows("directml", "Conv")
    assert rows("directml", "Con") == []


def test_a_row_that_is_not_json_is_named(tmp_path, monkeypatch):
    (tmp_path / "edited.yaml").write_text("Conv: {rank: 5}\n")
    monkeypatch.setattr("dmlcheck.tables.FOLDER", tmp_path)
    with pytest.raises(ValueError, match=r"edited\.yaml: a row of Conv is not one line of JSON"):
        table("edited")
