# When each variable was assigned, from which others, and in what role.

flow <- new.env()
flow$step <- 0L  # a whole loop is one step
flow$roles <- character()  # by variable, in order of first assignment
flow$steps <- integer()  # of its last assignment
flow$sources <- list()  # the variables that it came from, at any remove
flow$starts <- list()  # the small number that it was last given, if it was
flow$counters <- list()
flow$loops <- list()  # those that it has counted
flow$prints <- "input"  # the highest role of what was printed
flow$unnamed <- integer()  # the lines that print a result which no variable holds

showing <- c("print", "cat", "message", "writeLines", "saveRDS")
incidental <- c("round", "signif", "formatC", "strrep", "dev.off", "getwd", "Sys.time")  # to what is printed

# The script's variables that the code names, also by way of the script's functions.
reads_of <- function(code) {
  found <- as.character(intersect(all.names(code), names(flow$roles)))
  repeat {
    functions <- Filter(function(x) typeof(x) == "closure", mget(found, globalenv(), ifnotfound = list(NULL)))
    inner <- unlist(lapply(functions, function(f) setdiff(all.names(body(f)), names(formals(f)))))
    more <- setdiff(intersect(inner, names(flow$roles)), found)
    if (!length(more)) return(found)
    found <- c(found, more)
  }
}

note <- function(name, role, reads) {
  flow$roles[name] <- role
  flow$steps[name] <- flow$step
  flow$counters[[name]] <- flow$starts[[name]] <- NULL
  flow$sources[[name]] <- unique(c(reads, unlist(flow$sources[reads])))
}

note_printed <- function(code) {
  flow$prints <- highest(c(flow$prints, role_of(code)))
  to_file <- head_of(code) == "saveRDS" || "file" %in% names(code) || head_of(code) == "writeLines" && length(code) > 2L
  if (!to_file && work_of(code, free = incidental) == "result") flow$unnamed <- union(flow$unnamed, flow$line)
}

# `around` are the loops round the code, outermost first.
walk <- function(code, around = list()) {
  head <- head_of(code)
  if (!is.call(code) || head %in% c("function", "quote", "bquote", "~", "local", "with", "within")) return()
  if (!length(around)) flow$step <- flow$step + 1L
  if (head %in% loops) around <- c(around, list(code))
  if (head == "for") note_for(code)
  if (head %in% showing) note_printed(code)
  for (part in parts_of(code)) walk(part, around)
  if (head %in% c("<-", "=", "<<-")) note_assignment(code, code[[2L]], code[[3L]], around)
  if (head == "[" && ":=" %in% vapply(parts_of(code), head_of, "")) note_assignment(code, code, code, around)  # data.table's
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

note_assignment <- function(statement, target, value, around) {
  whole <- !is.call(target)
  while (is.call(target) && length(target) > 1L) target <- target[[2L]]
  name <- as.character(target)[1L]
  role <- role_of(value)
  if (!whole) role <- if (role == "clock") "result" else highest(c(role, flow$roles[name]))
  counts <- whole && length(around) && is_step(name, value)
  if (counts) role <- highest(flow$roles[name])
  start <- flow$starts[[name]]
  note(name, role, c(reads_of(if (length(around)) around[[1L]] else value), if (!whole) name))
  if (counts) note_step(name, statement, around[[length(around)]], start) else if (whole) flow$starts[[name]] <- typed_count(value)
}

# Runs a statement. What changes without an assignment in sight (`load`, `assign`, `<<-`) is put down to all of it.
followed <- function(statement, run) {
  before <- as.list(globalenv())
  began <- flow$step
  shown <- FALSE
  on.exit(try(silent = TRUE, {  # code that is nested too deeply to follow still counts as run
    role <- role_of(statement)
    walk(statement)
    if (shown && !head_of(statement) %in% c(showing, "{", "(", "if", "main")) note_printed(statement)
    shown <- shown || !head_of(statement) %in% c("<-", "=") && any(calls_in(statement) %in% showing)
    if (shown || head_of(statement) %in% names(before)) flow$prints <- highest(c(flow$prints, role))
    for (name in setdiff(ls(globalenv()), names(flow$steps)[flow$steps > began])) {
      if (!identical(before[[name]], globalenv()[[name]])) note(name, role, reads_of(statement))
    }
  }))
  shown <- run(statement)
}
