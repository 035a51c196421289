# Sorts a finished script's variables into values and the rest.

# What a variable is, if it is no value.
kind_of <- function(x, base) {
  if (is.null(x)) return("NULL")
  if (is.function(x)) return("a function")
  if (is.character(x) && any(grepl(base, x, fixed = TRUE, useBytes = TRUE))) return("a path")
  plain <- if (isS4(x)) methods::is(x, "Matrix") else is.atomic(x) || inherits(x, c("data.frame", "POSIXlt"))
  if (plain && !inherits(x, c("connection", "try-error"))) return("")
  if (!is.list(x) || is.object(x)) return(paste("an object of class", class(x)[1L]))
  others <- not_values(x, base)
  if (any(others) && (all(others) || is.null(names(x)))) "a list of objects" else ""
}

# The field by which a model or a test is compared.
part_of <- function(x) {
  if (inherits(x, "htest") && length(x$p.value)) return("p.value")
  if (class(x)[1L] %in% c("lm", "glm")) "coefficients" else ""
}

not_values <- function(items, base) !vapply(items, kind_of, "", base) %in% c("", "NULL")

# A list keeps the fields that are values.
pruned <- function(x, place, base) {
  if (!is.list(x) || is.object(x) || is.null(names(x))) return(x)
  others <- not_values(x, base)
  flow$dropped <- c(flow$dropped, sprintf("%s$%s", place, names(x)[others]))
  if (any(others)) x <- x[!others]
  x[] <- Map(pruned, x, sprintf("%s$%s", place, names(x)), base)
  x
}

# Leaves each as a global, to be fetched by its name.
variables <- function(base) {
  for (name in setdiff(names(flow$frame), "...")) {
    try(assign(name, get(name, flow$frame), globalenv()), silent = TRUE)  # an argument may be missing
  }
  names <- union(intersect(names(flow$roles), ls(globalenv())), ls(globalenv()))
  values <- mget(names, globalenv())
  kinds <- vapply(values, kind_of, "", base, USE.NAMES = FALSE)
  for (name in names[kinds == "" & vapply(values, is.list, NA)]) {
    unlockBinding(name, globalenv())
    assign(name, pruned(values[[name]], name, base), globalenv())
  }
  known <- function(facts, otherwise) unname(replace(facts[names], !names %in% names(facts), otherwise))
  list(
    names = names, kinds = kinds, parts = vapply(values, part_of, "", USE.NAMES = FALSE),
    roles = known(flow$roles, "result"), steps = known(flow$steps, flow$step),
    sources = lapply(known(flow$sources, list(NULL)), as.list), dropped = flow$dropped,
    counters = known(flow$counters, list(NULL)), prints = flow$prints, unnamed = flow$unnamed
  )
}
