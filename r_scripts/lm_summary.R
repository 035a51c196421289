# The figures of summary(lm(...)) as one named list.
#
# `formula` is a formula or its text. `weights` is NULL, a vector, or the name of a column of `data`.
# The four coefficient vectors keep an NA for each aliased column. The F figures are NA where the model
# has no term beyond the intercept.
lm_summary <- function(formula, data, weights = NULL) {
  lm_figures(weighted_lm(as.formula(formula, env = parent.frame()), data, weights))
}

weighted_lm <- function(model, data, weights = NULL, ...) {
  # lm() looks a name up among the columns first, so a vector goes in by value.
  if (is.character(weights)) weights <- as.name(weights)
  eval(bquote(lm(model, data, weights = .(weights), ...)))
}

lm_figures <- function(fit) {
  report <- summary(fit)

  column <- function(index) {
    values <- coef(fit)
    values[!is.na(values)] <- coef(report)[, index]
    values
  }
  f <- if (is.null(report$fstatistic)) rep(NA_real_, 3) else unname(report$fstatistic)

  list(
    coefficients = coef(fit),
    std_errors = column(2),
    t_values = column(3),
    p_values = column(4),
    sigma = report$sigma,
    r_squared = report$r.squared,
    adj_r_squared = report$adj.r.squared,
    f_statistic = f[1],
    f_df = f[2:3],
    f_p_value = pf(f[1], f[2], f[3], lower.tail = FALSE),
    df_residual = fit$df.residual,
    residual_quartiles = quantile(report$residuals, names = FALSE),
    log_likelihood = as.numeric(logLik(fit)),
    aic = AIC(fit),
    bic = BIC(fit),
    fitted = unname(fitted(fit)),
    residuals = unname(residuals(fit))
  )
}
