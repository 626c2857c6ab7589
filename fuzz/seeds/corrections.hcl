operation "api.*" {
  defaults = { size = "small" }
  omit     = ["note"]
}
