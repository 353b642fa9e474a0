import json
import zipfile
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from insulator_inspect.core.errors import GeoError
from insulator_inspect.geo.towers import Tower, read_towers
from insulator_inspect.geo.towers.degrees import parse_degrees

TOWERS = [Tower("007", 38.5, -3.25), Tower("Mühle", 38.75, -3.5)]
seeded = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


def kml(*placemarks):
    return f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>{"".join(placemarks)}</Document></kml>'


def placemark(name, coordinates, shape="Point"):
    return f"<Placemark><name>{name}</name><{shape}><coordinates>{coordinates}</coordinates></{shape}></Placemark>"


def geojson(*points, **members):
    features = [
        {"type": "Feature", "properties": properties, "geometry": {"type": "Point", "coordinates": position}}
        for properties, position in points
    ]
    return json.dumps({"type": "FeatureCollection", "features": features, **members})


KML = kml(placemark("007", "-3.25,38.5,0"), placemark("Mühle", "\n -3.5, 38.75 \n"))
CLEAN = {
    "plain.csv": "name,latitude,longitude\n007,38.5,-3.25\nMühle,38.75,-3.5\n",
    "excel.CSV": "\ufeffsep=;\r\nLine 4, spring;;\r\n;;\r\nTower No.;Lon;Lat\r\n"
    "007;-3,25;38,5\r\n;;\r\nMühle;-3,5;38,75\r\nTotal;;\r\n",
    "tabs.txt": "OBJECTID\tStructure ID\tPOINT_X\tPOINT_Y\n1\t007\t\u22123.25\t38.5\n2\tMu\u0308hle\t-3.5\t38.75",
    "units.csv": 'Site,Latitude (N),Longitude (W)\n-,deg,deg\n="007",38.5,3.25\n Mühle ,38.75,3.5\n',
    "minutes.csv": "name,lat,lon\n007,38°30'00\"N,3°15'W\nMühle,N 38 45.0,W 3 30\n",
    "pasted.csv": 'name,lat/long\n007,"38.5, -3.25"\nMühle,"38.75,-3.5"\n',
    "qgis.csv": "WKT,ref\nPOINT (-3.25 38.5),007\nPoint Z (-3.5 38.75 10),Mühle\n",
    "repeated.csv": "name,lat,lon\n007,38.5,-3.25\nname,lat,lon\n007,38.5,-3.25\nMühle,38.75,-3.5\n",
    "plain.kml": KML,
    "with_route.kml": KML.replace("<Document>", "<Document>" + placemark("route", "1,1 2,2", "LineString")),
    "qgis.kml": KML.replace(
        "<name>007</name>",
        '<ExtendedData><SchemaData><SimpleData name="TOWER_ID">007</SimpleData></SchemaData></ExtendedData>',
    ),
    "plain.geojson": geojson(
        ({"id": 1, "Name": "007"}, [-3.25, 38.5, 9]), ({"name": None, "ref": "Mühle"}, [-3.5, 38.75])
    ),
}


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_towers(tmp_path / name)

    return read


@pytest.mark.parametrize("name", CLEAN)
def test_every_way_of_saving_gives_the_same_towers(read, name):
    assert read(name, CLEAN[name]) == TOWERS


def test_kmz_is_read_whatever_its_document_is_called(tmp_path):
    with zipfile.ZipFile(tmp_path / "line.kmz", "w") as archive:
        archive.writestr("files/Line.KML", KML)
        archive.writestr("__MACOSX/files/._Line.KML", b"\0\5")
    assert read_towers(tmp_path / "line.kmz") == TOWERS


def test_geojson_in_a_named_projection_is_converted(read):
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32630"}}
    # The false easting of a UTM zone lies on its central meridian; 45 degrees north is at 4,982,950.4 m.
    [tower] = read("utm.geojson", geojson(({"tower": 12.0}, [500_000, 4_982_950.4]), crs=crs))
    assert tower == Tower("12", pytest.approx(45, abs=1e-6), pytest.approx(-3))


def test_a_real_line_drawn_as_paths_has_one_tower_at_its_junction(shared):
    towers = read_towers(shared / "field-files/towers/pylons.kml")
    assert [tower.name for tower in towers] == [f"T{number}" for number in range(1, 10 + 12 + 7 - 2 + 1)]
    assert towers[0] == Tower("T1", 38.14856175295525, -3.177513447784329)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("line,tower,lat,lon\nA,1,1,1\nA,2,1,2\nB,1,2,1", ["A 1", "2", "B 1"]),
        ("name,lat,lon\nP,1,1\nP,1,2\nP (2),1,3", ["P", "P (3)", "P (2)"]),
        ("lat,lon,height\n1,1,30\n1,2,31", ["T1", "T2"]),
    ],
)
def test_names_are_made_unique(read, text, names):
    assert [tower.name for tower in read("towers.csv", text)] == names


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", "1,38.5,-3.25", "no row of column titles"),
        ("t.csv", "name,lat,lon\n", "holds no towers"),
        ("t.csv", "name,lat,lon\nA,1,1\nB,,", "line 3: the latitude is missing"),
        ("t.csv", "name,lat,lon\nA,38,5,-3,25", "line 2: more values"),
        ("t.csv", "name,lat,lon\nA,114.0,22.6", "swapped"),
        ("t.csv", "name,lat,lon\nA,3.25W,38.5N", "'3.25W' is not a latitude"),
        ("t.csv", "name,lat,lon\nA,38 75,3", "'38 75' is not a latitude"),
        ("t.csv", "name,x,y\nA,484446,4222315", "WGS 84"),
        ("t.csv", "name,lat,lon\nA,0,0", "no real position"),
        ("t.csv", "name,lat,lon,lat\nA,1,2,3", "two columns"),
        ("t.csv", CLEAN["plain.csv"].encode("cp1252"), "CSV UTF-8"),
        ("t.csv", "lat,lon\n" + "1,1\n" * 100_001, "more than 100,000"),
        ("t.xlsx", b"PK", "saved as CSV"),
        ("t.kml", KML[:-20], "not readable KML"),
        ("t.kml", kml(placemark("A", "-3,25,38,5")), "A: '-3,25,38,5' is not"),
        ("t.kml", "<Folder>" * 101, "nested more than 100"),
        ("t.kml", '<!DOCTYPE kml [<!ENTITY a "aaaa">]><kml>&a;</kml>', "EntitiesForbidden"),
        ("t.kmz", KML, "not a readable KMZ"),
        ("t.geojson", "[" * 200_000, "nested too deeply"),
        ("t.geojson", '{"features": [{"properties": {"name": "A"}, "geometry": null}]}', "A has no position"),
        ("t.geojson", geojson(crs={"properties": {"name": "grid"}}), "unknown coordinate system"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_list_that_cannot_be_trusted_is_refused_with_the_file_and_the_cause(read, name, content, cause):
    with pytest.raises(GeoError, match=f"{name}: .*{cause}"):
        read(name, content)


def test_a_kmz_that_unpacks_past_the_limit_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "big.kmz", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("doc.kml", bytes(65 * 2**20))
    with pytest.raises(GeoError, match="64 MB when unpacked"):
        read_towers(tmp_path / "big.kmz")


@seeded
@given(st.integers(0, 179), st.integers(0, 59), st.integers(0, 5999), st.sampled_from("EW"))
def test_degrees_minutes_and_seconds_add_up(degrees, minutes, hundredths, side):
    expected = (degrees + minutes / 60 + hundredths / 360_000) * (1 if side == "E" else -1)
    assert parse_degrees(f"{degrees}° {minutes}' {hundredths / 100}\" {side}", "longitude") == pytest.approx(expected)


@seeded
@given(st.sampled_from(sorted(CLEAN)), st.integers(0, 400), st.integers(0, 20), st.text(max_size=5))
def test_a_damaged_list_gives_valid_towers_or_a_clear_error(read, name, start, length, junk):
    with suppress(GeoError):
        towers = read(name, CLEAN[name][:start] + junk + CLEAN[name][start + length :])
        assert all(tower.name and abs(tower.latitude) <= 90 and abs(tower.longitude) <= 180 for tower in towers)


def test_a_feature_whose_id_is_null_is_unnamed(read):
    point = {"type": "Feature", "id": None, "geometry": {"type": "Point", "coordinates": [-3, 38]}}
    assert [tower.name for tower in read("t.geojson", json.dumps(point))] == ["T1"]
