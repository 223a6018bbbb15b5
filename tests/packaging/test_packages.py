"""What `make install`, dist, deb, rpm and portable leave. Nothing is installed on this machine."""
import gzip
import json
import os
import re
import shutil
import subprocess

from harness import BUILD, DATA, ROOT, Case

from metering import Dashboard

NOBODY = 65534
JOBS = "-j%d" % os.cpu_count()


def run(*command, cwd=ROOT, succeeds=True, env=None):
    """Both streams as text. The make that runs the tests passes nothing down."""
    env = {"PATH": os.environ["PATH"], "HOME": os.environ["HOME"], "LC_ALL": "C",
           "GPUACCT_CONFIG": os.devnull, **(env or {})}
    result = subprocess.run([str(word) for word in command], cwd=str(cwd), env=env,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                            universal_newlines=True, errors="replace")
    if (result.returncode == 0) != succeeds:
        raise AssertionError("%s: status %d\n%s" % (command, result.returncode, result.stdout))
    return result.stdout


VERSION = run(".packaging/release", "version").strip()
TARBALL = BUILD / ("gpuacct-%s.tar.gz" % VERSION)
PORTABLE = BUILD / "portable" / "gpuacct"


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def installed_files(page_suffix="", zsh="site-functions"):
    return {"bin/gpuacct", "share/bash-completion/completions/gpuacct",
            "share/zsh/%s/_gpuacct" % zsh, "share/fish/vendor_completions.d/gpuacct.fish",
            *("share/man/man%s/%s%s" % (page.suffix[1:], page.name, page_suffix)
              for page in ROOT.glob("man/*.[1-8]")),
            *("share/doc/gpuacct/examples/" + name for name in files_under(ROOT / "man/examples"))}


class PackageCase(Case):
    def unpack(self, tarball, name="source"):
        (self.dir / name).mkdir()
        run("tar", "-xzf", tarball, "-C", self.dir / name, "--strip-components=1")
        return self.dir / name

    def assert_reports(self, program):
        """From another folder and as a plain user, it prints what the build here prints."""
        self.dir.chmod(0o755)
        dump = self.write("elsewhere/dump.gz", gzip.compress((DATA / "dumps/version-1.txt").read_bytes()))
        plain = ["setpriv", "--reuid", NOBODY, "--regid", NOBODY, "--clear-groups"]
        shown = run(*(plain if os.geteuid() == 0 else []), program, "2025", "2", "-r", dump.name,
                    cwd=dump.parent)
        self.assertIn("GPU Usage Report for 2025-02", shown)
        self.assertEqual(shown, self.gpuacct("2025", "2", "-r", dump).stdout)

    def assert_hardened(self, program):
        shown = run("readelf", "-W", "--dynamic", "--segments", "--dyn-syms", program)
        for sign in "PIE", "NOW", "GNU_RELRO", "__stack_chk_fail", "printf_chk":
            self.assertIn(sign, shown)
        self.assertNotRegex(shown, "RPATH|RUNPATH")

    def assert_fits_el8(self, text):
        minors = [int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", text)]
        self.assertLessEqual(max(minors), 28)
        for library in re.findall(r"\b(lib[\w+]+)\.so\.", text):
            self.assertIn(library, ("libc", "libm", "libdl", "libpthread"))


class Source(PackageCase):
    def test_a_clone_installs_and_uninstalls(self):
        clone, stage = self.dir / "clone", self.dir / "a stage"
        run("git", "clone", "-q", ROOT, clone)
        places = "DESTDIR=%s" % stage, "PREFIX=/opt/site", "CFLAGS=-O0"
        run("make", JOBS, "install", *places, cwd=clone)
        self.assertEqual(files_under(stage), {"opt/site/" + name for name in installed_files()})
        self.assertEqual(run("git", "status", "--porcelain", "--ignored", cwd=clone), "!! build/\n")

        def rebuilt(*flags):
            return re.findall(r"CC +(\S+)", run("make", "build/src/cli/main.o", *flags, cwd=clone))

        self.assertEqual(rebuilt("CFLAGS=-O0"), [])
        run("git", "-c", "user.name=test", "-c", "user.email=test@example.org", "commit",
            "--allow-empty", "-m", "next", cwd=clone)
        self.assertEqual(rebuilt("CFLAGS=-O0"), ["build/src/cli/main.o"])
        self.assertEqual(rebuilt("CFLAGS=-O0", "CPPFLAGS=-DOTHER"), ["build/src/cli/main.o"])

        shutil.copytree(str(stage), str(self.dir / "kept"))
        run("make", "uninstall", *places, cwd=clone)
        self.assertEqual(files_under(stage), set())
        shutil.rmtree(str(clone))
        program = self.dir / "kept/opt/site/bin/gpuacct"
        self.assert_reports(program)
        self.assertEqual(run(program, "--version"), "gpuacct %s (%s)\n"
                         % (VERSION, run("git", "rev-parse", "HEAD")[:10]))

    def test_the_tarball_builds_and_passes_without_git(self):
        source = self.unpack(TARBALL)
        self.stand_in("git", 'touch "%s/git-was-run"; exit 1' % self.dir)
        env = {"PATH": "%s:%s" % (self.bin, os.environ["PATH"])}
        run("make", JOBS, "test", "install", "PREFIX=%s/prefix" % self.dir, cwd=source, env=env)
        self.assertFalse((self.dir / "git-was-run").exists())
        shutil.rmtree(str(source))
        program = self.dir / "prefix/bin/gpuacct"
        self.assert_reports(program)
        self.assert_hardened(program)
        self.assertIn(run("git", "rev-parse", "HEAD")[:10], run(program, "--version"))

    def test_the_tarball_is_reproducible(self):
        source = self.unpack(TARBALL)
        run("sh", "-c", "find . -exec touch {} + && chmod -R go= . && umask 077 && make dist",
            cwd=source, env={"TZ": "Asia/Tokyo"})
        run("cmp", TARBALL, source / "build" / TARBALL.name)

    def test_a_missing_header_names_its_packages(self):
        self.write("hidden/csv.h", "#include <not-installed.h>\n")
        shown = run("make", JOBS, "BUILD=%s/build" % self.dir, "CPPFLAGS=-I%s/hidden" % self.dir,
                    succeeds=False)
        self.assertIn("apt install libcsv-dev\n", shown)
        self.assertIn("dnf install libcsv-devel\n", shown)
        self.assertNotIn("error:", shown)


class Packages(PackageCase):
    def test_deb(self):
        deb, = BUILD.glob("gpuacct_%s-1_*.deb" % VERSION)
        run("lintian", "--fail-on", "error", deb)
        run("dpkg-deb", "-x", deb, self.dir / "root")
        self.assertEqual(files_under(self.dir / "root/usr"),
                         installed_files(".gz", zsh="vendor-completions") |
                         {"share/doc/gpuacct/copyright", "share/doc/gpuacct/changelog.Debian.gz"})
        self.assert_reports(self.dir / "root/usr/bin/gpuacct")
        self.assert_hardened(self.dir / "root/usr/bin/gpuacct")

    def test_rpm(self):
        rpm = BUILD / ("gpuacct-%s-1.%s.rpm" % (VERSION, os.uname().machine))
        needs = run("rpm", "--dbpath", self.dir / "db", "-qp", "--requires", rpm)
        self.assert_fits_el8(needs)
        self.assertEqual([need for need in needs.splitlines()
                          if not re.match(r"(lib\w+|ld-linux.*)\.so|rtld|rpmlib", need)], ["tzdata"])
        run("sh", "-c", 'rpm2cpio "$0" | cpio -id && chmod -R a+rX usr', rpm, cwd=self.dir)
        notices = "LICENSE", "LICENSE.libcsv", "LICENSE.jansson", "NOTICE"
        self.assertEqual(files_under(self.dir / "usr"), installed_files(".gz") |
                         {"share/licenses/gpuacct/" + name for name in notices})
        self.assert_reports(self.dir / "usr/bin/gpuacct")


class Portable(PackageCase):
    def test_one_file_needs_only_an_old_libc(self):
        self.assert_fits_el8(run("readelf", "-W", "--dynamic", "--version-info", PORTABLE))
        self.assert_hardened(PORTABLE)
        self.assert_reports(shutil.copy(str(PORTABLE), str(self.dir)))

    def test_the_meters_load_their_libraries(self):
        self.write("gpus", "")
        env = {"LD_LIBRARY_PATH": str(BUILD / "stand-in"), "NVML_STAND_IN": str(self.dir / "gpus"),
               "HOME": str(self.dir)}
        for command, field in [(["meter"], "energy_joules"),
                               (["ray", "--address", Dashboard(self).url], "gpu_seconds")]:
            run(PORTABLE, *command, "--duration", "0.3", "-o", "out.json", cwd=self.dir, env=env)
            self.assertGreater(json.loads((self.dir / "out.json").read_text())[field], 0)

    def test_the_notice_is_enough_to_link_a_changed_libcsv(self):
        bundle = self.unpack(BUILD / ("gpuacct-%s-portable.tar.gz" % VERSION))
        self.assertIn("LESSER GENERAL PUBLIC", (bundle / "LICENSE.libcsv").read_text())
        self.assertIn("libcsv (LGPL", run(bundle / "bin/gpuacct", "--version"))
        with (bundle / "sources/libcsv/libcsv.c").open("a") as library:
            library.write('const char mark[] = "a changed libcsv";\n')
        steps = re.findall(r"^    (\S.*)", (bundle / "NOTICE").read_text(), re.MULTILINE)
        run("sh", "-ec", "\n".join(steps), cwd=bundle / "sources", env={"MAKEFLAGS": JOBS})
        program, = bundle.glob("sources/*/build/portable/gpuacct")
        self.assertIn(b"a changed libcsv", program.read_bytes())
        self.assert_reports(program)
