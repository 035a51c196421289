# Following a variable through a function's loop, on a copy of the function.

is_call_to <- function(e, names) is.call(e) && is.name(e[[1L]]) && as.character(e[[1L]]) %in% names
is_loop <- function(e) is_call_to(e, c("for", "while", "repeat"))
is_quoted <- function(e) is_call_to(e, c("quote", "bquote", "expression", "substitute", "~"))
inner_calls <- function(e) which(vapply(as.list(e), is.call, NA))

# Whether `e` assigns to the variable, or to a part of it such as theta[j].
is_assignment <- function(e, variable) {
  if (!is_call_to(e, c("<-", "=", "<<-"))) return(FALSE)
  target <- e[[2L]]
  while (is.call(target) && length(target) > 1L && !identical(target, variable)) target <- target[[2L]]
  identical(target, variable)
}

assignments <- function(e, variable) {
  if (!is.call(e) || is_quoted(e)) return(list())
  inner <- lapply(inner_calls(e), function(i) assignments(e[[i]], variable))
  c(if (is_assignment(e, variable)) list(e), unlist(inner, recursive = FALSE))
}

# `e` with `change` applied to each outermost loop that passes `wanted`.
map_loops <- function(e, wanted, change, in_functions) {
  if (!is.call(e) || is_quoted(e) || (!in_functions && is_call_to(e, "function"))) return(e)
  if (is_loop(e) && wanted(e)) return(change(e))
  for (i in inner_calls(e)) e[[i]] <- map_loops(e[[i]], wanted, change, in_functions)
  e
}

watched_loop <- function(loop, variable, tape) {
  note <- function(f) as.call(list(f, variable))
  visit <- function(e, nested, local) {
    if (is_quoted(e)) return(e)
    if (local && !nested && is_call_to(e, "next")) return(call("{", note(tape$finish), e))
    if (local && !nested && is_call_to(e, "break")) return(call("{", note(tape$leave), e))
    for (i in inner_calls(e)) e[[i]] <- visit(e[[i]], nested || is_loop(e), local && !is_call_to(e, "function"))
    if (local && is_call_to(e, "return")) return(call("{", note(tape$leave), e))
    if (is_assignment(e, variable)) call("{", as.call(list(tape$mark)), e) else e
  }
  loop[[length(loop)]] <- visit(call("{", loop[[length(loop)]]), FALSE, TRUE)
  loop[[length(loop)]] <- call("{", loop[[length(loop)]], note(tape$finish))
  call("{", note(tape$enter), loop)
}

# A copy of `f` that reports its passes, or NULL. Where `f` has no such loop, the functions that it calls may.
watched_function <- function(f, variable, tape, depth = 3L) {
  if (!is.function(f) || is.primitive(f) || isBaseNamespace(environment(f))) return(NULL)
  computes <- function(loop) !all(vapply(assignments(loop, variable), function(e) is.atomic(e[[3L]]), NA))
  assigns <- function(loop) length(assignments(loop, variable)) > 0L
  for (wanted in c(computes, assigns)) for (in_functions in c(FALSE, TRUE)) {  # a loop that only zeroes it is last
    changed <- map_loops(body(f), wanted, function(loop) watched_loop(loop, variable, tape), in_functions)
    if (!identical(changed, body(f))) return(`body<-`(f, environment(f), changed))
  }
  if (depth == 0L) return(NULL)
  called <- sapply(unique(all.names(body(f))), simplify = FALSE, function(name) {
    callee <- get0(name, environment(f), mode = "function")
    in_package <- !is.null(callee) && !is.primitive(callee) && isNamespace(environment(callee))
    if (!in_package || depth == 3L || identical(environment(callee), environment(f))) {
      watched_function(callee, variable, tape, depth - 1L)
    }
  })
  called <- Filter(Negate(is.null), called)
  if (!length(called)) return(NULL)
  environment(f) <- list2env(called, parent = environment(f))
  f
}

# Passes go to disk a reel at a time, so that memory does not grow with their number.
new_tape <- function(reel_size, limit) {
  reels <- character()
  reel <- list()
  start <- NULL
  passes <- filled <- total <- 0
  assigned <- FALSE
  value_of <- function(x) tryCatch(x, error = function(e) NULL)  # it may not exist yet
  wind <- function() {
    if (!length(reel)) return()
    reels <<- c(reels, tempfile())
    saveRDS(reel, reels[length(reels)], compress = FALSE)
    reel <<- list()
    filled <<- 0
  }
  finish <- function(x) {
    if (!assigned) x <- value_of(x)
    reel[length(reel) + 1L] <<- list(x)
    passes <<- passes + 1
    assigned <<- FALSE
    size <- if (is.atomic(x)) length(x) + 4 else as.double(utils::object.size(x)) / 8
    if ((total <<- total + size) > limit) stop("the trace is over the limit of ", limit, " values")
    if ((filled <<- filled + size) >= reel_size) wind()
  }
  list(
    mark = function() assigned <<- TRUE,
    enter = function(x) if (!passes) start <<- value_of(x),
    finish = finish,
    leave = function(x) if (assigned) finish(x),
    stop = function() {
      wind()
      state$reels <- reels
      list(passes = passes, reels = length(reels), start = if (is.numeric(start)) start)
    }
  )
}

operations$trace <- function(code, inputs) {
  unlink(state$reels, expand = FALSE)
  variable <- str2lang(inputs$variable)
  tape <- new_tape(1e5, inputs$limit)
  f <- watched_function(inputs$f, variable, tape)
  if (is.null(f)) stop("no for, while or repeat loop in the R function assigns ", inputs$variable)
  operations$apply(code, replace(inputs, "f", list(f)))
  tape$stop()
}

# Passes of one shape go as the first of them and a matrix of all, a column each.
operations$reel <- function(code, inputs) {
  reel <- readRDS(state$reels[inputs$number])
  first <- reel[[1L]]
  alike <- is.numeric(first) && !is.object(first) && length(first) && all(lengths(reel) == length(first)) &&
    length(unique(lapply(reel, attributes))) == 1L && length(unique(vapply(reel, typeof, ""))) == 1L
  if (alike) list(first = first, all = matrix(unlist(reel, use.names = FALSE), length(first))) else list(each = reel)
}
