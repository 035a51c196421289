# The descent of post 1, "R and Python: Gradient Descent": a reconstruction, held to the published figures.
# It is the reference, so its order of arithmetic stays as it is.
#
# x is the design matrix, with its column of ones. y is a one-column matrix, and theta a one-row matrix.

Initial_Gradient <- function(x, y, theta) {
  m <- nrow(x)
  predictions <- x %*% t(theta)
  t((1 / m) * (t(x) %*% (predictions - y)))
}

gradient_descent <- function(x, y, iterations, rate = 0.0001) {
  theta <- matrix(0, nrow = 1, ncol = ncol(x))
  for (i in seq_len(iterations)) {
    theta <- theta - rate * Initial_Gradient(x, y, theta)
  }
  theta
}
