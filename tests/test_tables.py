import pytest
import yaml

from dmlcheck.tables import FOLDER, rows, table


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.yaml")), ids=lambda path: path.stem)
def test_a_table_is_read_as_a_yaml_library_reads_it(path):
    assert table(path.stem) == yaml.load(path.read_text(), yaml.CSafeLoader)


def test_an_operator_that_is_not_listed_has_no_rows():
    assert rows("directml", "Conv")
    assert rows("directml", "Con") == []
