# When each variable was assigned, from which others, and whether it was computed or only read, typed or counted.

flow <- new.env()
flow$step <- 0L  # a whole loop is one step
flow$roles <- character()  # by variable, in order of first assignment: "input", "result", "counter" or "clock"
flow$steps <- integer()  # of its last assignment
flow$sources <- list()  # the variables that it came from, at any remove

# These fetch, hold, pick or show values, and work nothing out.
plumbing <- paste0("^(read[._A-Z].*|as[._].*|", paste(collapse = "|", c(
  "[[({$@:]|\\[\\[|:::?|<?<-|=|function|c|list|matrix|array|data[.]frame|tibble|factor|cbind|rbind|t|drop|unlist|unname",
  "rep|seq|seq_len|seq_along|numeric|integer|character|logical|vector|length|n(row|col)|N(ROW|COL)|dim|(col|row)?names",
  "setNames|scan|fread|load|data|get|file|file[.]path|paste0?|head|tail|str|print|cat|message|writeLines|sprintf|format"
)), ")$")
arithmetic <- c("+", "-", "*", "/", "^")
showing <- c("print", "cat", "message", "writeLines", "saveRDS")
clocks <- c("Sys.time", "Sys.Date", "date", "proc.time", "system.time")

head_of <- function(code) if (is.call(code) && is.name(code[[1L]])) as.character(code[[1L]]) else ""
parts_of <- function(code) Filter(is.call, as.list(code))
calls_in <- function(code) if (is.call(code)) c(head_of(code), unlist(lapply(parts_of(code), calls_in)))

# The script's variables that the code names, also by way of the script's functions.
reads_of <- function(code) {
  found <- intersect(all.names(code), names(flow$roles))
  repeat {
    functions <- Filter(function(x) typeof(x) == "closure", mget(found, globalenv(), ifnotfound = list(NULL)))
    inner <- unlist(lapply(functions, function(f) setdiff(all.names(body(f)), names(formals(f)))))
    more <- setdiff(intersect(inner, names(flow$roles)), found)
    if (!length(more)) return(found)
    found <- c(found, more)
  }
}

role_of <- function(code) {
  calls <- calls_in(code)
  roles <- flow$roles[intersect(all.vars(code), names(flow$roles))]
  timed <- any(calls %in% clocks) || length(roles)
  if (head_of(code) == "system.time" || timed && all(roles == "clock") && only_times(calls)) return("clock")
  if (!length(all.vars(code))) calls <- setdiff(calls, arithmetic)
  if (any(roles == "result") || !all(grepl(plumbing, calls[nzchar(calls)]))) "result" else "input"
}

only_times <- function(calls) {
  all(calls %in% c(clocks, arithmetic, "difftime", "round", "as.numeric", "format", "paste", "paste0", "sprintf", "(", "[", "[["))
}

note <- function(name, role, reads) {
  flow$roles[name] <- role
  flow$steps[name] <- flow$step
  flow$sources[[name]] <- unique(c(reads, unlist(flow$sources[reads])))
}

# `loop` is the outermost loop round the code, and `indices` the variables that its `while`s count with.
walk <- function(code, loop = NULL, indices = NULL) {
  head <- head_of(code)
  if (!is.call(code) || head %in% c("function", "quote", "bquote", "~", "local", "with", "within")) return()
  if (is.null(loop)) flow$step <- flow$step + 1L
  if (head %in% c("for", "while", "repeat") && is.null(loop)) loop <- code
  if (head == "for") note(as.character(code[[2L]]), "counter", NULL)
  if (head == "while" && head_of(code[[2L]]) %in% c("<", "<=", ">", ">=", "!=")) indices <- c(indices, all.vars(code[[2L]]))
  if (head %in% showing && role_of(code) == "result") flow$prints <- TRUE
  for (part in parts_of(code)) walk(part, loop, indices)
  if (head %in% c("<-", "=", "<<-")) note_assignment(code[[2L]], code[[3L]], loop, indices)
  if (head == "[" && ":=" %in% vapply(parts_of(code), head_of, "")) note_assignment(code, code, loop, indices)  # data.table's
  if (head == "main" && !is.null(flow$main_body)) walk_once("main", list(flow$main_body))
  if (head == "source" && length(code) > 1L && is.character(code[[2L]]) && file.exists(code[[2L]])) {
    walk_once(code[[2L]], tryCatch(parse(code[[2L]], keep.source = FALSE), error = function(e) NULL))
  }
}

walk_once <- function(name, statements) {
  if (name %in% flow$walked) return()
  flow$walked <- c(flow$walked, name)
  for (statement in statements) walk(statement)
}

note_assignment <- function(target, value, loop, indices) {
  whole <- !is.call(target)
  while (is.call(target) && length(target) > 1L) target <- target[[2L]]
  name <- as.character(target)[1L]
  role <- role_of(value)
  if (!whole && (role == "clock" || flow$roles[name] %in% "result")) role <- "result"
  counts <- whole && head_of(value) %in% c("+", "-") && identical(all.vars(value), name) && length(calls_in(value)) == 1L
  if (counts && !is.null(loop) && !flow$roles[name] %in% "result") {
    role <- if (name %in% c(indices, subscripts_in(loop))) "counter" else "input"
  }
  note(name, role, c(reads_of(if (is.null(loop)) value else loop), if (!whole) name))
}

subscripts_in <- function(code) {
  own <- if (head_of(code) %in% c("[", "[[")) as.character(Filter(is.name, as.list(code)[-(1:2)]))
  c(own, unlist(lapply(parts_of(code), subscripts_in)))
}

# Runs a statement. What changes without an assignment in sight (`load`, `assign`, `<<-`) is put down to all of it.
followed <- function(statement, run) {
  before <- as.list(globalenv())
  began <- flow$step
  shown <- FALSE
  on.exit(try(silent = TRUE, {  # code that is nested too deeply to follow still counts as run
    role <- role_of(statement)
    walk(statement)
    shown <- shown || !head_of(statement) %in% c("<-", "=") && any(calls_in(statement) %in% showing)
    if (role == "result" && (shown || head_of(statement) %in% names(before))) flow$prints <- TRUE
    for (name in setdiff(ls(globalenv()), names(flow$steps)[flow$steps > began])) {
      if (!identical(before[[name]], globalenv()[[name]])) note(name, role, reads_of(statement))
    }
  }))
  shown <- run(statement)
}
