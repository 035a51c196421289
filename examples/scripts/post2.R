# Post 2, "Gradient Descent", as one script: a reconstruction, held to the published figures, quirks included.
prostate <- read.csv("prostate.csv")
attach(prostate)
x <- lcavol
y <- lpsa

hypothesis <- function(x, theta0, theta1) theta0 + theta1 * x

deriv <- function(x, y, theta0, theta1) {
  error <- hypothesis(x, theta0, theta1) - y
  c(length(x)^-1 * sum(error), length(x)^-1 * t(x) %*% error)
}

rate <- 0.5
threshold <- 1e-7
start <- deriv(x, y, 0, 0)
theta <- start
counter <- 1
repeat {
  previous <- theta
  theta <- previous - rate * deriv(x, y, previous[1], previous[2])
  counter <- counter + 1
  if (any(abs(theta - previous) <= threshold)) break
}
print(c(counter, theta), digits = 8)

fit <- lm(lpsa ~ lcavol)
least.squares <- coef(fit)
r.squared <- summary(fit)$r.squared
plot(x, y)
abline(fit)
quit(save = "no")
