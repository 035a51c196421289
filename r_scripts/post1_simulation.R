# The data of post 1, "R and Python: Gradient Descent": a reconstruction, held to the printed rows.
# To rebuild fixtures/simulated.csv: write.csv(simulate_data(), "simulated.csv", row.names = FALSE)

# The post set no seed. This one gives the six rows that it prints, and its result.
simulate_data <- function(seed = -660617481, n = 100) {
  set.seed(seed)
  x <- rnorm(n, mean = 48.9, sd = 9.7)
  error <- rweibull(n, shape = 3, scale = 10) - factorial(1 / 1.5)
  data.frame(x = x, y = 1 + 0.4 * x + error)
}
