# Linode.

operation "linode.*" {
  time  = "2026-01-01T00:00:00"
  loose = true
  # The package lists fields flat, and so confuses objects with lists of them.
  omit = ["entities", "migrations", "public"]
}

operation "linode.PostLinodeInstance" {
  defaults = { status = "offline", alerts = {}, backups = { schedule = {} }, ipv4 = ["203.0.113.1"] }
  also = [
    { when = { image = "*" }, set = { status = "running" } },
    { when = { booted = false }, set = { status = "offline" } },
  ]
}

operation "linode.PostAddLinodeDisk" {
  defaults = { status = "ready" }
}

operation "linode.PostDatabases*Instances" {
  defaults = { status = "active" }
}

operation "linode.GetLinodeIps" {
  defaults = {
    ipv4 = { public = [{ address = "203.0.113.1" }], private = [], shared = [] }
    ipv6 = { slaac = { address = "2001:db8::1" } }
  }
}
