"""A workspace to test in, with real measurements made once and then sealed as often as a test likes."""

import json
import shutil
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from click.testing import CliRunner

from auditbox.cli import cli
from auditbox.evidence.declaration import Declaration
from auditbox.evidence.ledger import RunStarted, SplitMade
from auditbox.evidence.measurements import Measurements
from auditbox.evidence.plan import Plan
from auditbox.evidence.sealed import Commitment, stamp_of
from auditbox.judging import load_policy
from auditbox.sandbox.requests import AuditJob
from auditbox.sandbox.runs import reading
from auditbox.seal import sealing, sshsig
from auditbox.seal.bundle import sums_of
from auditbox.seal.documents import sha256
from auditbox.seal.keys import new_key
from auditbox.seal.workspace import Workspace

PASSPHRASE = "a passphrase for tests"


def auditbox(*arguments, passphrase=PASSPHRASE):
    """The command line, run in this process."""
    environment = {"AUDITBOX_PASSPHRASE": passphrase, "AUDITBOX_WORKSPACE": "/nonexistent"}
    return CliRunner().invoke(cli, list(map(str, arguments)), env=environment, catch_exceptions=False)


def write_tables(folder, people=300):
    """Simulated patients: a training file, a holdout, an unrelated release and a copy."""
    from auditbox.controls.hospital import patients

    folder.mkdir(parents=True, exist_ok=True)
    for name, seed in (("train", 1), ("holdout", 2), ("unrelated", 3)):
        patients(people, seed).to_csv(folder / f"{name}.csv", index=False)
    patients(people, 1).sample(frac=1, random_state=0).to_csv(folder / "copy.csv", index=False)
    return folder


@cache
def measurements(release):
    with TemporaryDirectory() as name:
        data = write_tables(Path(name))
        files = {"release": data / f"{release}.csv", "train": data / "train.csv", "holdout": data / "holdout.csv"}
        with reading(AuditJob(plan=Plan(), seed=1), files) as loaded:
            return loaded.finish(Measurements).result


@cache
def key_of(identity, number=0):
    return new_key(identity, PASSPHRASE)


class Office:
    def __init__(self, folder, identity="dpo@example.org", number=0):
        self.key, stored = key_of(identity, number)
        self.folder, self.signers = folder, folder / "allowed_signers"
        # Every cut and audit is seeded from the secret, so a random one would make each run of a test a new draw.
        secret = bytes.fromhex(sha256(f"{folder.name} {identity} {number}".encode()))
        self.workspace = Workspace.create(folder, self.key, stored, secret)

    def __call__(self, *arguments, **options):
        return auditbox(*arguments, "--workspace", self.folder, **options)

    def verify(self, bundle, *options):
        return auditbox("verify", bundle, "--signers", self.signers, *options)

    def commit(self, name):
        return Commitment(
            file_hmac=self.workspace.commit("file", name), content_hmac=self.workspace.commit("content", name)
        )

    def run_of(self, release="unrelated", train="train", holdout="holdout", policy=None, plan="plan"):
        return RunStarted(
            policy=sealing.name_of(policy or load_policy()),
            plan_hmac=self.workspace.commit("plan", plan),
            release=self.commit(release),
            train=self.commit(train),
            holdout=self.commit(holdout),
        )

    def start(self, **run):
        return sealing.start_run(self.workspace, self.run_of(**run))

    def seal(self, out, release="unrelated", *, statement=None, policy=None, entry=None, measured=None, **run):
        """A bundle whose release is the bytes of its own name, and whose PDF is only the stamp."""
        entry = entry or self.start(release=release, policy=policy, **run)
        declared = Declaration(holdout_statement=statement)
        result = sealing.Measured(entry, measured or measurements(release), declared, (), sha256(release.encode()))
        _, self.evidence = sealing.seal_run(
            self.workspace, self.key, result, policy or load_policy(), lambda evidence: evidence.stamp().encode(), out
        )
        return out

    def split(self, out, train="train", holdout="holdout"):
        made = SplitMade(table=self.commit("table"), train=self.commit(train), holdout=self.commit(holdout))
        sealing.seal_cut(self.workspace, self.key, made, (3, 2), False, (), out)
        return out

    def reopened(self, folder=None):
        """The same office after a change of key, or a copy of it in `folder`."""
        other = object.__new__(Office)
        other.folder = shutil.copytree(self.folder, folder) if folder else self.folder
        other.signers, other.workspace = other.folder / "allowed_signers", Workspace(other.folder)
        other.key = self.key if folder else other.workspace.unlock(PASSPHRASE)
        return other


def resign(bundle, key, namespace=sshsig.EVIDENCE_NAMESPACE):
    sums = sums_of({path.name: path.read_bytes() for path in bundle.glob("*.*") if path.suffix != ".sig"})
    (bundle / "SHA256SUMS").write_bytes(sums)
    (bundle / "SHA256SUMS.sig").write_bytes(key.sign(sums, namespace))


def forge(bundle, key, content):
    """What a dishonest operator can do: other evidence, with a matching PDF and a good signature."""
    (bundle / "evidence.json").write_bytes(content)
    (bundle / "report.pdf").write_text(stamp_of(content))
    resign(bundle, key)


def evidence_of(bundle):
    return json.loads((bundle / "evidence.json").read_bytes())


def edited(bundle, changes):
    """The bundle's evidence.json with other values at some dotted paths."""
    fields = evidence_of(bundle)
    for path, value in changes.items():
        *steps, last = path.split(".")
        place = fields
        for step in steps:
            place = place[step]
        place[last] = value
    return json.dumps(fields).encode()
