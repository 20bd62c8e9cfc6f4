"""MARC records for tests."""

import pymarc


def record(name, *fields):
    """Fields are typed as '650 _0 $aComets$xOrbits'."""
    made = pymarc.Record(force_utf8=True)
    made.add_field(pymarc.Field("001", data=name))
    for field in fields:
        subfields = [pymarc.Subfield(part[0], part[1:]) for part in field.split("$")[1:]]
        indicators = pymarc.Indicators(*field[4:6].replace("_", " "))
        made.add_field(pymarc.Field(field[:3], indicators, subfields))
    return made


def marcxml(records):
    parts = (pymarc.record_to_xml(each, namespace=True) for each in records)
    return b"<collection>" + b"".join(parts) + b"</collection>"
