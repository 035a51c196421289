# How a variable counts the passes of a loop. The fields are those of Python's `Counter`.

loops <- c("for", "while", "repeat")

note_counter <- function(name, loop, origins, ...) {
  flow$loops[[name]] <- unique(c(flow$loops[[name]], list(loop)))
  flow$counters[[name]] <- list(
    origins = as.list(as.integer(origins)), is_subscript = name %in% subscripts_in(loop), loops = length(flow$loops[[name]]), ...
  )
}

note_for <- function(loop) {
  name <- as.character(loop[[2L]])
  note(name, "input", NULL)
  note_counter(name, loop, first_of(loop[[3L]]) - 1L, is_target = TRUE, is_spent = !breaks(loop[[4L]]))
}

# For `name <- name + 1` and the like. `start` is the number that it was given before the loop, if one was typed.
note_step <- function(name, statement, loop, start) {
  body <- loop[[length(loop)]]
  statements <- if (head_of(body) == "{") as.list(body)[-1L] else list(body)
  at <- Position(function(each) identical(each, statement), statements)
  by_one <- head_of(statement[[3L]]) == "+" && any(vapply(as.list(statement[[3L]]), function(x) is.numeric(x) && x == 1, NA))
  origins <- if (by_one && !is.na(at)) start - c(0L, if (any(vapply(statements[seq_len(at)], breaks, NA))) 1L)
  note_counter(name, loop, origins, is_bound = head_of(loop) == "while" && name %in% all.vars(loop[[2L]]))
}

is_step <- function(name, value) {
  head_of(value) %in% c("+", "-") && identical(all.vars(value), name) && length(calls_in(value)) == 1L
}

# A small whole number as typed, or NULL.
typed_count <- function(code) if (is.numeric(code) && isTRUE(code %in% 0:9)) code

first_of <- function(sequence) {
  head <- head_of(sequence)
  if (head %in% c("seq_len", "seq_along") || head == "seq" && length(sequence) == 2L) return(1L)
  if (!head %in% c(":", "seq") || length(sequence) != 3L || !is.null(names(sequence))) return(NULL)
  first <- typed_count(sequence[[2L]])
  if (!isTRUE(typed_count(sequence[[3L]]) < first)) first
}

# Not counting the `break` of a loop inside.
breaks <- function(code) {
  head <- head_of(code)
  head == "break" || is.call(code) && !head %in% c(loops, "function") && any(vapply(parts_of(code), breaks, NA))
}

subscripts_in <- function(code) {
  own <- if (head_of(code) %in% c("[", "[[")) as.character(Filter(is.name, as.list(code)[-(1:2)]))
  c(own, unlist(lapply(parts_of(code), subscripts_in)))
}
