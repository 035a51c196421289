# Where an unedited descent evaluates its gradient: a matrix with one row for each call.
#
# `gradient` names the function that `descent` calls with x, y and then the coefficients.
descent_path <- function(descent, gradient, ...) {
  original <- get(gradient, environment(descent))
  points <- list()
  environment(descent) <- new.env(parent = environment(descent))
  environment(descent)[[gradient]] <- function(x, y, ...) {
    points[[length(points) + 1]] <<- c(...)
    original(x, y, ...)
  }
  descent(...)
  do.call(rbind, points)
}
