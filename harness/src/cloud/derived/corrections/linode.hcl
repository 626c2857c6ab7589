# Linode.

operation "linode.*" {
  time = "2026-01-01T00:00:00"
  # The package lists fields flat, and does not give the true types of these.
  omit = ["entities", "interface_id", "last_login", "migrations", "public", "vpc_nat_1_1"]
}

operation "linode.PostLinodeInstance" {
  defaults = { status = "offline" }
  also     = [{ when = { image = "*" }, set = { status = "running" } }, { when = { booted = false }, set = { status = "offline" } }]
}

operation "linode.PostAddLinodeDisk" {
  defaults = { status = "ready" }
}

operation "linode.PostDatabases*Instances" {
  defaults = { status = "active" }
}
