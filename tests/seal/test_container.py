import os
import shutil
import stat
import zipfile

import pytest

from auditbox.seal import container


def zipped(bundle, prefix="", extra=(), method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(bundle.with_suffix(".zip"), "w", method) as archive:
        for path in bundle.iterdir():
            archive.write(path, prefix + path.name)
        for name, content in extra:
            archive.writestr(name, content)
    return bundle.with_suffix(".zip")


@pytest.mark.parametrize("prefix", ["", "bundle/", "audits/2027/bundle/", "bundle\\"])
def test_a_zip_verifies_however_it_was_packed(office, bundle, prefix):
    litter = [("__MACOSX/bundle/._report.pdf", "x"), (prefix + ".DS_Store", "x")]
    assert office.verify(zipped(bundle, prefix, litter)).exit_code == 0


def test_the_litter_of_operating_systems_is_passed_over(office, bundle):
    for name in (
        ".DS_Store",
        "Thumbs.db",
        "desktop.ini",
        "._report.pdf",
        "report.pdf:Zone.Identifier",
        "policy.toml\uf03aZone.Identifier",
    ):
        (bundle / name).write_text("x")
    assert office.verify(zipped(bundle)).exit_code == 0
    (bundle / "System Volume Information").mkdir()
    (bundle / "System Volume Information" / "IndexerVolumeGuid").write_text("x")
    assert office.verify(bundle).exit_code == 0


def test_a_bundle_is_found_a_folder_down_and_what_came_with_it_is_named(office, bundle, tmp_path):
    outer = tmp_path / "unpacked"
    shutil.copytree(bundle, outer / "bundle")
    result = office.verify(outer)
    assert (result.exit_code, "The bundle is in bundle/." in result.stdout, "WARNING" in result.stdout) == (
        0,
        True,
        False,
    )
    (outer / "cover note.txt").write_text("Please find attached.")
    for given in (outer, zipped(bundle, "bundle/", [("cover note.txt", "x")])):
        result = office.verify(given)
        assert (result.exit_code, "neither signed nor checked: cover note.txt" in result.stdout) == (0, True)


def test_nothing_beside_a_bundle_may_pass_for_part_of_it(office, bundle, tmp_path):
    result = office.verify(zipped(bundle, "bundle/", [("Report.pdf", "x")]))
    assert (result.exit_code, "could be taken for part of it" in result.stdout) == (12, True)
    result = office.verify(tmp_path)
    assert (result.exit_code, "several bundles" in result.stdout) == (12, True)


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("report.pdf", "duplicate"),
        ("REPORT.PDF", "duplicate"),
        ("../report.pdf", "escaping"),
        ("a\\..\\..\\report.pdf", "escaping"),
        ("/report.pdf", "escaping"),
        ("./report.pdf", "escaping"),
        ("C:report.pdf", "escaping"),
        ("../.DS_Store", "escaping"),
        ("other/report.pdf", "added"),
    ],
)
def test_a_zip_with_a_bad_name_is_refused(office, bundle, name, reason):
    result = office.verify(zipped(bundle, extra=[(name, "x")]))
    assert (result.exit_code, reason in result.stdout) == (12, True)


@pytest.mark.parametrize(
    "files", [[("big", container.MAX_BYTES)], [(f"f{n}", 0) for n in range(container.MAX_ENTRIES)]]
)
def test_a_zip_that_is_too_large_is_refused(office, bundle, files):
    result = office.verify(zipped(bundle, extra=[(name, bytes(size)) for name, size in files]))
    assert (result.exit_code, "Too large" in result.stdout) == (12, True)


def test_compression_that_cannot_be_bounded_is_refused(office, bundle):
    assert "unusually compressed" in office.verify(zipped(bundle, method=zipfile.ZIP_BZIP2)).stdout


def test_links_and_pipes_are_refused_unread(office, bundle, tmp_path):
    link = zipfile.ZipInfo("link")
    link.external_attr = stat.S_IFLNK << 16
    assert "link is a link" in office.verify(zipped(bundle, extra=[(link, "report.pdf")])).stdout
    (bundle / "report.pdf").symlink_to(shutil.move(bundle / "report.pdf", tmp_path))
    assert "report.pdf is a link" in office.verify(bundle).stdout
    os.mkfifo(bundle / "pipe")
    assert "pipe is a link or a device" in office.verify(bundle).stdout


def test_no_bundle_is_bad_input_and_another_kind_of_file_is_not_verified(office, bundle, tmp_path):
    assert office.verify(tmp_path / "absent").exit_code == 2
    assert office.verify(bundle / "report.pdf").exit_code == 12
