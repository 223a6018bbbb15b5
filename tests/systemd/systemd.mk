# make test-systemd: gpuacct record under real systemd, cgroups and Slurm, in a QEMU guest.
# `make deps-systemd` installs QEMU. The first run makes the guest, and needs root for that.

GUEST_SUITE = forky
GUEST = $(or $(SUITE_ROOTS),/var/cache/gpuacct)/guest-$(GUEST_SUITE)

.PHONY: test-systemd

test-systemd: $(PROGRAM) $(NVML_STAND_IN)
	tests/systemd/make-guest $(GUEST_SUITE) $(GUEST)
	tests/systemd/in-guest $(GUEST) $(BUILD) $(ONLY)
