# Whether code works something out, only selects from the inputs, or merely reads, types or shows them.

ranks <- c("input", "selection", "result")
highest <- function(roles) ranks[max(1L, match(roles, ranks), na.rm = TRUE)]
any_of <- function(...) paste0("^(", paste(..., sep = "|"), ")$")

# These fetch, hold, pick or show values, and work nothing out.
plumbing <- any_of(
  "read[._A-Z].*|as[._].*|[[({$@:]|\\[\\[|:::?|<?<-|=|%>%|function|return|invisible|suppress(Warnings|Messages)",
  "c|list|matrix|array|data[.]frame|tibble|factor|cbind|rbind|t|drop|unlist|unname",
  "rep|seq|seq_len|seq_along|numeric|integer|character|logical|vector|length|n(row|col)|N(ROW|COL)|dim|(col|row)?names",
  "setNames|scan|fread|load|data|get|file|file[.]path|paste0?|head|tail|str|print|cat|message|writeLines|sprintf|format"
)
# These return a part of their first argument, whatever the others work out to choose it.
choosing <- any_of("\\[|\\[\\[|subset|order|filter|select|arrange|distinct|drop_na|slice(_.*)?")
# These find, drop, sort, join or respell values.
cleaning <- any_of(
  "is[._].*|na[.](omit|exclude)|complete[.]cases|[<>=!]=|[<>!]|&&?|[|][|]?|%in%|if|ifelse|which|grepl?|nzchar|duplicated",
  "sort|sort_by|rev|unique|setdiff|intersect|split|merge|.*_join|bind_(rows|cols)|rename|with|within|transform|mutate",
  "replace|na_if|replace_na|levels|droplevels|relevel|ordered|trimws|tolower|toupper|g?sub|make[.]names|row[.]names"
)
arithmetic <- c("+", "-", "*", "/", "^")
clocks <- c("Sys.time", "Sys.Date", "date", "proc.time", "system.time")

head_of <- function(code) {
  if (!is.call(code)) return("")
  if (head_of(code[[1L]]) %in% c("::", ":::")) return(as.character(code[[1L]][[3L]]))
  if (is.name(code[[1L]])) as.character(code[[1L]]) else ""
}
parts_of <- function(code) Filter(is.call, as.list(code))
calls_in <- function(code) if (is.call(code)) c(head_of(code), unlist(lapply(parts_of(code), calls_in)))

# "clock", or one of `ranks`.
role_of <- function(code) {
  calls <- calls_in(code)
  roles <- flow$roles[intersect(all.vars(code), names(flow$roles))]
  timed <- any(calls %in% clocks) || length(roles)
  if (head_of(code) == "system.time" || timed && all(roles == "clock") && only_times(calls)) return("clock")
  highest(c(roles, work_of(code)))
}

only_times <- function(calls) {
  all(calls %in% c(clocks, arithmetic, "difftime", "round", "as.numeric", "format", "paste", "paste0", "sprintf", "(", "[", "[["))
}

# The rank of the code's own calls, whatever its variables hold. The calls in `free` do not count.
work_of <- function(code, free = NULL) {
  if (!is.call(code)) return("input")
  head <- head_of(code)
  if (head == "%>%") return(work_of(as.call(append(as.list(code[[3L]]), list(code[[2L]]), 1L)), free))
  inner <- vapply(parts_of(code), work_of, "", free)
  if (chooses(code)) return(highest(c(work_of(code[[2L]], free), if (!grepl(plumbing, head) || any(inner != "input")) "selection")))
  f <- if (nzchar(head)) globalenv()[[head]]
  own <- if (typeof(f) == "closure" && identical(environment(f), globalenv())) {
    if (head %in% names(flow$roles)) flow$roles[[head]] else "result"
  } else if (head %in% free || grepl(plumbing, head) || head %in% arithmetic && !length(all.vars(code))) {
    "input"
  } else if (grepl(cleaning, head)) "selection" else "result"
  highest(c(own, inner))
}

# Not the moving average of stats, nor a data.table's `d[, mean(v)]`, nor a function of the script's.
chooses <- function(code) {
  head <- head_of(code)
  if (length(code) < 2L || !grepl(choosing, head) || is.function(globalenv()[[head]])) return(FALSE)
  if (head == "filter") return(isNamespaceLoaded("dplyr") && !"stats" %in% all.names(code[[1L]]))
  !(head == "[" && length(code) > 3L && is.call(code[[4L]]) && isNamespaceLoaded("data.table"))
}
