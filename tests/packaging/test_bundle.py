"""Build the bundle, unpack it somewhere else, and run it through oc with no Python on PATH.

With OCPCHECK_TEST_DIST set to the `dist` folder of an earlier `make dist`, these tests take that bundle.
"""

import hashlib
import json
import os
import re
import shutil
import ssl
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
import yaml
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec

from kubectl_ocpcheck import __version__
from kubectl_ocpcheck.output.report.formats import FORMATS
from kubectl_ocpcheck.sources.files.parsing.workers import BATCH_BYTES, worker_count
from tests.support.building import PACKAGE, call, copy_of_checkout, files_in, path_without_python
from tests.support.certificates import Authority
from tests.support.connecting import cluster_entry, exec_user, one_context, prints
from tests.support.control_plane import token_of
from tests.support.docs import README, check_commands, check_shown_output
from tests.support.inputs import packed, write_tree
from tests.support.objects import EXAMPLES, config_map, example, namespace
from tests.support.programs import program
from tests.support.prometheus import Recorder
from tests.support.running import ocpcheck, run
from tests.support.tunnel import Tunnel

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="the bundle is for Linux")]

URL = "https://downloads.example.invalid/ocpcheck"
GLIBC_OF_RHEL_8 = (2, 28)
GLIBC_LIBRARY = re.compile(r"(ld-linux.*|ld64|lib(c|m|dl|rt|util|pthread))\.so\.\d+")


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    if built := os.environ.get("OCPCHECK_TEST_DIST"):
        return Path(built).resolve()
    source = copy_of_checkout(tmp_path_factory.mktemp("source"))
    this_environment = [f"BIN={Path(sys.executable).parent}", "--old-file=.venv/.test-installed"]
    call(program("make"), "dist", f"DIST_URL={URL}/", *this_environment, cwd=source)
    shutil.rmtree(source / "build")  # a user's machine does not have it
    return source / "dist"


@pytest.fixture(scope="module")
def archive(dist):
    (path,) = dist.glob("ocpcheck-*.tar.gz")
    return path


@pytest.fixture(scope="module")
def bundle(archive, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unpacked") / "a user's folder"
    folder.mkdir()
    call(program("tar"), "-xzf", archive, cwd=folder)
    return folder / "ocpcheck"


@pytest.fixture(scope="module")
def path(bundle, tmp_path_factory):
    return path_without_python(bundle, tmp_path_factory.mktemp("links"))


@pytest.fixture
def oc(path, monkeypatch):
    """Runs `oc ocpcheck` from the bundle."""
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR", "LD_LIBRARY_PATH"):
        monkeypatch.delenv(name, raising=False)

    def run_plugin(*arguments, env=None, **options):
        return run("oc", "ocpcheck", *arguments, env={"PATH": path, **(env or {})}, **options)

    return run_plugin


def test_the_archive_has_no_link_and_belongs_to_root(archive):
    with tarfile.open(archive) as opened:
        members = opened.getmembers()
    assert {member.type for member in members} == {tarfile.REGTYPE, tarfile.DIRTYPE}
    assert {(member.uid, member.mode) for member in members} == {(0, 0o644), (0, 0o755)}


def test_the_checksum_and_the_krew_manifest_describe_the_archive(dist, archive, bundle):
    call(program("sha256sum"), "--check", f"{archive.name}.sha256", cwd=dist)
    spec = yaml.safe_load((dist / "ocpcheck.yaml").read_text())["spec"]
    (download,) = spec["platforms"]
    assert spec["version"] == f"v{__version__}"
    assert download["sha256"] == hashlib.sha256(archive.read_bytes()).hexdigest()
    assert bundle.parent / download["bin"] == bundle / "kubectl-ocpcheck"
    folder, _, name = download["uri"].rpartition("/")
    assert name == archive.name
    assert folder == URL or "OCPCHECK_TEST_DIST" in os.environ


def test_every_module_and_data_file_is_there(bundle):
    compiled = {path.with_suffix(".pyc") if path.suffix == ".py" else path for path in files_in(PACKAGE)}
    assert compiled - files_in(bundle / "_internal" / PACKAGE.name) == set()
    assert (bundle / "share/man/man1/oc-ocpcheck.1").is_file()
    assert {"python", "openssl", "kubernetes"} <= {path.name for path in (bundle / "licenses").iterdir()}


def test_it_needs_only_the_glibc_of_rhel_8(bundle):
    binaries = [bundle / "ocpcheck", *bundle.rglob("*.so*")]
    headers = call(program("objdump"), "--private-headers", *binaries)
    versions = {(int(major), int(minor)) for major, minor in re.findall(r" GLIBC_(\d+)\.(\d+)", headers)}
    assert max(versions) <= GLIBC_OF_RHEL_8
    from_the_system = set(re.findall(r"NEEDED +(\S+)", headers)) - {path.name for path in binaries}
    assert [name for name in from_the_system if not GLIBC_LIBRARY.fullmatch(name)] == []


def test_the_examples_of_the_readme_run(path, cluster, tmp_path):
    assert not shutil.which("python3", path=path) and not shutil.which("python", path=path)
    check_shown_output(README, path)
    check_commands(README, cluster, tmp_path, path)


@pytest.mark.parametrize("host", ["oc", "kubectl"])
def test_help_and_completion(path, cluster, host):
    options = {"env": {"PATH": path}, "kubeconfig": cluster.kubeconfig}
    assert run(host, "ocpcheck", "--help", **options).stdout.startswith(f"usage: {host} ocpcheck ")
    assert run(host, "__complete", "ocpcheck", "own", **options).stdout.startswith("owners\t")
    assert run(host, "__complete", "ocpcheck", "all", "-n", "kube-sy", **options).stdout.startswith(
        "kube-system"
    )


def test_it_runs_through_a_link_as_krew_makes(bundle, tmp_path):
    (tmp_path / "kubectl-ocpcheck").symlink_to(bundle / "kubectl-ocpcheck")
    assert run("oc", "ocpcheck", "version", env={"PATH": tmp_path}).stdout == f"ocpcheck {__version__}\n"


@pytest.mark.parametrize("output", FORMATS)
def test_every_format_is_written(oc, output):
    done = oc("all", "-f", EXAMPLES, "-o", output)
    assert done.status == 1 and done.stdout


def test_files_in_any_encoding_and_archive_are_read_in_any_locale(oc, tmp_path):
    text = (EXAMPLES / "owner-kind.yaml").read_text()
    files = {"café.yaml": text.encode("utf-16"), "old.yaml": f"# déjà vu\n{text}".encode("cp1252")}
    files |= {f"dump.{form}": packed({"a.yaml": text}, form) for form in ("gz", "xz", "bz2", "zip")}
    write_tree(tmp_path, files)
    for name in files:
        done = oc("owners", "-f", name, cwd=tmp_path, env={"LC_ALL": "C"})
        assert done.status == 1 and "owner-ref-kind-mismatch" in done.stdout and name in done.stdout


def test_a_contract_with_a_pattern_is_checked(oc, tmp_path):
    contract = {"name": "cost-center", "severity": "error", "why": "Billing.", "remedy": "Ask finance."}
    contract |= {"match": {"kinds": ["Namespace"]}, "label": "cost-center", "pattern": "[0-9]{4}"}
    files = {
        "contracts.yaml": {"apiVersion": "ocpcheck/v1", "kind": "Contracts", "contracts": [contract]},
        "in/good.yaml": namespace("good", labels={"cost-center": "1234"}),
        "in/bad.yaml": namespace("bad", labels={"cost-center": "none"}),
    }
    write_tree(tmp_path, files)
    done = oc("annotations", "-f", "in", "--contracts", "contracts.yaml", "-o", "json", cwd=tmp_path)
    assert done.findings == ["cost-center Namespace/bad"]


@pytest.mark.skipif(worker_count() < 2, reason="one core starts no workers")
def test_workers_read_a_large_input(bundle, path):
    data = {"data": {"text": "x" * (BATCH_BYTES // 4)}}
    files = {f"{number}.json": json.dumps(config_map(f"map-{number}", "shop") | data) for number in range(80)}
    command = [bundle / "ocpcheck", "owners", "-f", "-", "-o", "json"]
    dump = packed(files)
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={"PATH": path}
    ) as check:
        # The pipe holds this up until many batches have been read. A pool that failed has no workers left.
        check.stdin.write(dump[:-BATCH_BYTES])
        workers = Path(f"/proc/{check.pid}/task/{check.pid}/children").read_text().split()
        report, _ = check.communicate(dump[-BATCH_BYTES:])
    assert len(workers) == worker_count() - 1, "the main process is one of them"
    assert (check.returncode, json.loads(report)["sources"][0]["objects"]) == (0, len(files))


def test_a_cluster_is_checked_and_repaired(oc, cluster):
    cluster.load(example())
    expected = ocpcheck("all", "-o", "json", kubeconfig=cluster.kubeconfig).findings
    assert expected and oc("all", "-o", "json", kubeconfig=cluster.kubeconfig).findings == expected
    oc("owners", "--fix", kubeconfig=cluster.kubeconfig)
    left = oc("owners", "-o", "json", kubeconfig=cluster.kubeconfig).findings
    assert "owner-ref-kind-mismatch" in str(expected) and "owner-ref-kind-mismatch" not in str(left)


def test_a_socks_proxy_needs_no_extra(oc, control_plane, tmp_path):
    with Tunnel(int(control_plane.url.rpartition(":")[2])) as tunnel:
        entry = cluster_entry(control_plane, **{"proxy-url": f"socks5://{tunnel.address}"})
        kubeconfig = one_context(tmp_path / "config", entry, {"token": token_of("admin")})
        assert oc("owners", "--kinds", "namespaces", kubeconfig=kubeconfig).status == 0
    assert tunnel.logins


@pytest.mark.parametrize("own", [{}, {"LD_LIBRARY_PATH": "/opt/vendor/lib"}], ids=["unset", "set"])
def test_a_credential_plugin_gets_the_users_own_library_path(oc, control_plane, tmp_path, own):
    user = exec_user(tmp_path / "plugin", f"env > {tmp_path}/seen; {prints(token=token_of('admin'))}")
    kubeconfig = one_context(tmp_path / "config", cluster_entry(control_plane), user)
    assert oc("owners", "--kinds", "namespaces", kubeconfig=kubeconfig, env=own).status == 0
    seen = re.findall(r"^(LD_LIBRARY_PATH\w*|_PYI\w*)=(.*)", (tmp_path / "seen").read_text(), re.MULTILINE)
    assert dict(seen) == own


def test_ssl_cert_file_names_the_authorities(oc, control_plane, tmp_path):
    kubeconfig = one_context(tmp_path / "config", {"server": control_plane.url}, {"token": token_of("admin")})
    check = ["owners", "--kinds", "namespaces"]
    assert "is not trusted" in oc(*check, kubeconfig=kubeconfig).stderr
    assert oc(*check, kubeconfig=kubeconfig, env={"SSL_CERT_FILE": control_plane.ca_file}).status == 0


def test_the_systems_authorities_are_found(oc, tmp_path):
    """A test has no key of a real authority, so it borrows a name. Only who knows it checks the signature."""

    def refusal(authority):
        with Recorder(tmp_path, authority, prometheus=None) as server:
            return oc("owners", "--server", server.url).stderr

    assert "unable to get local issuer" in refusal(Authority())
    assert "signature failure" in refusal(Authority(name_of_a_system_authority()))


def name_of_a_system_authority():
    """One whose key is of the kind that test authorities have."""
    files = [Path("/etc/ssl/certs/ca-certificates.crt"), Path("/etc/pki/tls/cert.pem")]
    for file in filter(Path.exists, files):
        for der in ssl.create_default_context(cafile=file).get_ca_certs(binary_form=True):
            authority = x509.load_der_x509_certificate(der)
            if isinstance(authority.public_key(), ec.EllipticCurvePublicKey):
                return authority.subject
    pytest.skip("this system keeps its authorities in another place")


def test_no_library_looks_in_the_build_folder(dist, bundle):
    """Whoever could create that folder on a user's machine could add an authority, or configure OpenSSL."""
    libraries = list(bundle.rglob("*.so*"))
    assert any(path.name.startswith("libcrypto") for path in libraries)
    build_folder = bytes(dist.parent / "build")
    assert [path.name for path in libraries if build_folder in path.read_bytes()] == []
