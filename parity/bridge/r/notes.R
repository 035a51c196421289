# What a call touched: files (for recordings), functions (for coverage), variables' sizes (for hints).

plain_file <- file  # as it is before track_files()

# Every way to a file from R code passes through one of these. Compiled readers expand their paths first.
track_files <- function() {
  for (name in c("file", "gzfile", "bzfile", "xzfile", "unz", "path.expand", "normalizePath")) {
    f <- baseenv()[[name]]
    path <- as.name(names(formals(f))[1L])
    note <- as.call(c(note_files, path, if ("open" %in% names(formals(f))) quote(open)))
    body(f) <- call("{", note, body(f))
    unlockBinding(name, baseenv())
    assign(name, f, baseenv())
    lockBinding(name, baseenv())
  }
}

note_files <- function(paths, open = "") {
  if (!is.character(paths) || !is.character(open) || length(state$files) > 1e5) return()
  paths <- sub("^file://", "", paths[!is.na(paths)], useBytes = TRUE)
  if (isTRUE(startsWith(open, "w"))) {
    state$written <- c(state$written, absolute(paths))
  } else {
    paths <- absolute(paths[file.exists(paths) & !dir.exists(paths)])
    for (own in c(R.home(), .libPaths(), tempdir())) paths <- paths[!startsWith(paths, paste0(own, "/"))]
    state$files <- unique(c(state$files, paths[!paths %in% state$written & validUTF8(paths)]))
  }
}

absolute <- function(paths) {
  relative <- !startsWith(paths, "/") & !startsWith(paths, "~")
  paths[relative] <- paste0(getwd(), "/", paths[relative])
  paths
}

note_names <- function(expressions, env) {
  used <- all.names(expressions)
  variables <- all.vars(expressions)
  at <- which(used == "::")
  called <- unique(used[!used %in% variables & !seq_along(used) %in% c(at + 1L, at + 2L)])
  called <- called[make.names(called) == called]
  state$notes$functions <- c(sprintf("%s::%s", used[at + 1L], used[at + 2L]), qualified(called, env))
  state$notes$assigns <- if (any(c("<-", "=", "<<-", "assign", "source") %in% used)) TRUE
  for (name in variables) {
    x <- tryCatch(get0(name, env), error = function(e) NULL)
    if (!(is.atomic(x) || is.data.frame(x)) || isS4(x)) next
    shape <- if (is.data.frame(x)) c(.row_names_info(x, 2L), length(unclass(x))) else attr(x, "dim")
    state$notes$sizes <- c(state$notes$sizes, as.double(if (is.null(shape)) length(unclass(x)) else shape))
    if (anyNA(unclass(x), recursive = TRUE)) state$notes$has_na <- TRUE
  }
}

# "package::name" for those of `names` that are packages' functions.
qualified <- function(names, env) {
  unlist(lapply(names, function(name) {
    f <- tryCatch(get0(name, env, mode = "function"), error = function(e) NULL)
    home <- if (is.primitive(f)) .BaseNamespaceEnv else if (!is.null(f)) topenv(environment(f))
    if (isNamespace(home)) paste0(getNamespaceName(home), "::", name)
  }))
}
