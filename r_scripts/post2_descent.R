# The descent of post 2, "Gradient Descent": a reconstruction, held to the published figures.
# It is the reference, so its three quirks stay as they are.
#
# x and y are vectors; theta0 is the intercept and theta1 the slope.

hypothesis <- function(x, theta0, theta1) {
  theta0 + theta1 * x
}

deriv <- function(x, y, theta0, theta1) {
  n <- length(x)
  error <- hypothesis(x, theta0, theta1) - y
  c(n^-1 * sum(error), n^-1 * t(x) %*% error)
}

threshold_descent <- function(x, y, rate = 0.5, threshold = 1e-7) {
  theta <- deriv(x, y, 0, 0) # Quirk 1: the start is the gradient at zero.
  moved <- c(Inf, Inf)
  counter <- 1 # Quirk 3: it ends at one more than the number of updates.
  while (moved[1] > threshold && moved[2] > threshold) { # Quirk 2: one still coefficient ends the loop.
    previous <- theta
    theta <- previous - rate * deriv(x, y, previous[1], previous[2])
    moved <- abs(theta - previous)
    counter <- counter + 1
  }
  list(theta = theta, counter = counter)
}
