import shutil

import pytest

from auditbox.errors import InputError
from tests.cli.office import auditbox


def test_init_keeps_the_key_and_secret_private_and_never_overwrites(tmp_path):
    init = ("init", "--workspace", tmp_path / "W", "--identity", "dpo@example.org")
    assert auditbox(*init, passphrase="").exit_code == 2
    assert auditbox(*init).exit_code == 0
    private = {path: path.read_bytes() for path in (tmp_path / "W/secret", *(tmp_path / "W/keys").iterdir())}
    assert [path.stat().st_mode & 0o077 for path in private] == [0, 0]
    assert auditbox(*init).exit_code == 2
    assert private == {path: path.read_bytes() for path in private}


def test_with_no_terminal_and_no_passphrase_the_way_out_is_named(tmp_path):
    result = auditbox("init", "--workspace", tmp_path / "W", "--identity", "dpo@example.org", passphrase=None)
    assert (result.exit_code, "AUDITBOX_PASSPHRASE" in result.stderr) == (2, True)


@pytest.mark.parametrize("identity", ["", "*", "a,b", "a\nb ssh-ed25519", '"a"'])
def test_an_identity_that_would_change_the_meaning_of_allowed_signers_is_refused(tmp_path, identity):
    assert auditbox("init", "--workspace", tmp_path / "W", "--identity", identity).exit_code == 2
    assert not (tmp_path / "W").exists()


def test_old_bundles_verify_after_the_key_is_lost_and_replaced(office, bundle, tmp_path):
    office.workspace.key_file(office.key.signer).unlink()
    with pytest.raises(InputError, match="key rotate"):
        office.reopened()
    assert office("key", "rotate").exit_code == 0
    renewed = office.reopened()
    assert office.verify(renewed.seal(tmp_path / "later"), "--after", bundle).exit_code == 0
    assert f"{office.key.signer.fingerprint}  retired" in office("key").stdout
    assert f"{renewed.key.signer.fingerprint}  in use" in office("key", "show").stdout


def test_a_revoked_keys_bundles_fail_and_it_never_signs_again(office, bundle, tmp_path):
    earlier = shutil.copy(office.signers, tmp_path)
    assert office("key", "revoke", "SHA256:mistyped").exit_code == 2
    assert office("key", "revoke", office.key.signer.fingerprint).exit_code == 0
    assert office.verify(bundle).exit_code == 12
    assert auditbox("verify", bundle, "--signers", earlier, "--revoked", office.folder / "revoked_keys").exit_code == 12
    with pytest.raises(InputError, match="revoked"):
        office.seal(tmp_path / "never")
    assert office("key", "trust", earlier).exit_code == 2
    assert office("key", "rotate", "--key", office.workspace.key_file(office.key.signer)).exit_code == 2
    office("key", "rotate")
    assert office.verify(office.reopened().seal(tmp_path / "later")).exit_code == 0


@pytest.mark.parametrize("content", [b"SSHKRL\n\0", b"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5", "key".encode("utf-16")])
def test_a_list_of_revoked_keys_that_cannot_be_read_is_never_passed_over(office, bundle, tmp_path, content):
    (tmp_path / "revoked").write_bytes(content)
    assert office.verify(bundle, "--revoked", tmp_path / "revoked").exit_code == 2


def test_signers_saved_by_windows_are_read(office, bundle):
    office.signers.write_text(f"# ours\n\n{office.key.signers_line} \n", encoding="utf-8-sig", newline="\r\n")
    assert office.verify(bundle).exit_code == 0


def test_a_workspace_before_the_subcommand_is_not_ignored(office):
    assert "after `rotate`" in auditbox("key", "--workspace", office.folder, "rotate").stderr
