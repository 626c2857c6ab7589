# Azure has no description here, so each operation is a method and a path.

# The provider checks names against these lists, and checks nothing if it gets none.
operation "GET /metadata/**" {
  presume = false
}
