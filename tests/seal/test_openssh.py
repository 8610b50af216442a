"""Agreement with the stock tools, which are all that an auditor needs."""

import shutil
import subprocess

import pytest

from auditbox.seal import sshsig
from auditbox.seal.keys import new_key
from tests.cli.office import PASSPHRASE, Office, auditbox

pytestmark = pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs OpenSSH")


def keygen(*arguments, given=b""):
    return subprocess.run(["ssh-keygen", *map(str, arguments)], input=given, capture_output=True, check=False)


def stock_accepts(bundle, signers, *options, identity="dpo@example.org"):
    arguments = ("-f", signers, "-I", identity, "-n", "auditbox-evidence-v1", "-s", bundle / "SHA256SUMS.sig")
    return keygen("-Y", "verify", *arguments, *options, given=(bundle / "SHA256SUMS").read_bytes()).returncode == 0


@pytest.mark.parametrize("identity", ["dpo@example.org", "Inspektor Ochrony Danych (Łódź)"])
def test_the_stock_tools_accept_a_bundle(tmp_path, identity):
    office = Office(tmp_path / "W", identity)
    bundle = office.seal(tmp_path / "bundle")
    assert stock_accepts(bundle, office.signers, identity=identity)
    assert office.verify(bundle).exit_code == 0
    assert subprocess.run(["sha256sum", "--strict", "-c", "SHA256SUMS"], cwd=bundle, check=False).returncode == 0


def test_signatures_and_fingerprints_are_byte_for_byte_those_of_openssh(tmp_path):
    keygen("-t", "ed25519", "-N", "", "-f", tmp_path / "id")
    key, stored = new_key("dpo@example.org", PASSPHRASE, (tmp_path / "id").read_bytes())
    assert key.sign(b"text", "test") == keygen("-Y", "sign", "-f", tmp_path / "id", "-n", "test", given=b"text").stdout
    other = keygen("-Y", "sign", "-f", tmp_path / "id", "-n", "test", "-O", "hashalg=sha256", given=b"text").stdout
    assert sshsig.check(other, b"text", "test", "file").encode() in keygen("-l", "-f", tmp_path / "id.pub").stdout
    (tmp_path / "id").write_bytes(stored)
    assert keygen("-y", "-P", "", "-f", tmp_path / "id").returncode != 0
    assert keygen("-y", "-P", PASSPHRASE, "-f", tmp_path / "id").returncode == 0


def test_an_existing_key_is_adopted_if_it_is_ed25519_and_the_passphrase_fits(tmp_path):
    keygen("-t", "ed25519", "-N", PASSPHRASE, "-f", tmp_path / "id")
    keygen("-t", "ecdsa", "-N", "", "-f", tmp_path / "ecdsa")
    init = ("init", "--workspace", tmp_path / "W", "--identity", "dpo@example.org", "--key")
    assert "does not unlock" in auditbox(*init, tmp_path / "id", passphrase="other").stderr
    assert "not an OpenSSH private key" in auditbox(*init, tmp_path / "id.pub").stderr
    assert "Expected an Ed25519 key" in auditbox(*init, tmp_path / "ecdsa").stderr
    assert auditbox(*init, tmp_path / "id").exit_code == 0
    assert (tmp_path / "id.pub").read_text().split()[1] in (tmp_path / "W" / "allowed_signers").read_text()


@pytest.mark.parametrize(
    ("start", "accepted"),
    [
        ("*@example.org", True),
        ("other@example.org,dp?@example.org", True),
        ("*@example.org,!dpo@*", False),
        ("[d]po@example.org", False),
        ("DPO@example.org", False),
        ('dpo@example.org NAMESPACES="git,auditbox-*"', True),
        ('dpo@example.org namespaces="git"', False),
        ("dpo@example.org cert-authority", False),
        ('dpo@example.org valid-after="20200101",valid-before="22000101Z"', True),
        ('dpo@example.org valid-before="202001011200"', False),
        ('dpo@example.org valid-after="22000101120000Z"', False),
        ("# dpo@example.org", False),
    ],
)
def test_allowed_signers_mean_what_they_mean_to_openssh(office, tmp_path, start, accepted):
    bundle = office.seal(tmp_path / "bundle")
    office.signers.write_text(office.key.signers_line.replace("dpo@example.org", start) + " a comment\n")
    assert stock_accepts(bundle, office.signers) is accepted
    assert office.verify(bundle).exit_code == (0 if accepted else 12)


def test_openssh_honours_our_list_of_revoked_keys(office, bundle, tmp_path):
    earlier, revoked = shutil.copy(office.signers, tmp_path), office.folder / "revoked_keys"
    assert stock_accepts(bundle, earlier, "-r", revoked)
    office("key", "revoke", office.key.signer.fingerprint)
    assert not stock_accepts(bundle, earlier, "-r", revoked)
    assert not stock_accepts(bundle, office.signers)


@pytest.mark.parametrize("gap", ["\r", "\u2028", "\x0b", "\x85"])
def test_a_key_inside_a_comment_is_not_trusted_nor_made_so_by_a_change_of_keys(office, colleague, bundle, gap):
    office.signers.write_bytes(f"# left in March{gap}{office.key.signers_line}\n".encode())
    assert not stock_accepts(bundle, office.signers)
    assert office.verify(bundle).exit_code == 12
    assert office("key", "trust", colleague.signers).exit_code == 0
    assert office.verify(bundle).exit_code == 12


def test_a_certificate_revokes_its_key_and_does_not_allow_it(office, bundle, tmp_path):
    keygen("-t", "ed25519", "-N", "", "-f", tmp_path / "authority")
    (tmp_path / "id.pub").write_text(office.key.signers_line.partition(" ")[2])
    keygen("-s", tmp_path / "authority", "-I", "dpo", tmp_path / "id.pub")
    certificate = tmp_path / "id-cert.pub"
    assert not stock_accepts(bundle, office.signers, "-r", certificate)
    assert "is revoked" in office.verify(bundle, "--revoked", certificate).stdout
    office.signers.write_text(f"dpo@example.org {certificate.read_text()}")
    assert not stock_accepts(bundle, office.signers)
    assert office.verify(bundle).exit_code == 12


def test_files_of_keys_may_have_windows_line_ends(office, bundle):
    office.signers.write_bytes(f"# ours\r\n{office.key.signers_line}\r\n".encode())
    assert stock_accepts(bundle, office.signers)
    assert office.verify(bundle).exit_code == 0
