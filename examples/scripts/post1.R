# Post 1, "R and Python: Gradient Descent", as one script: a reconstruction, held to the published figures.
rm(list = ls())

simulated <- read.csv("simulated.csv")
plot(simulated$x, simulated$y)

x <- cbind(a0 = 1, a1 = simulated$x)
y <- matrix(simulated$y)
m <- nrow(x)
rate <- 0.0001
iterations <- 1000

Initial_Gradient <- function(x, y, theta) {
  t((1 / m) * (t(x) %*% (x %*% t(theta) - y)))
}

theta <- matrix(0, nrow = 1, ncol = 2)
first.gradient <- Initial_Gradient(x, y, theta)
for (i in 1:iterations) {
  theta <- theta - rate * Initial_Gradient(x, y, theta)
}
print(theta)

fitted <- x %*% t(theta)
abline(theta[1], theta[2])
write.csv(data.frame(x = simulated$x, fitted = drop(fitted)), "fitted.csv")
