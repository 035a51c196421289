# What a call touched: files (for recordings), functions (for coverage), variables' sizes (for hints).

plain_file <- file  # as it is before track_files()

# Every way to a file from R code passes through one of these. Compiled readers expand their paths first.
track_files <- function() {
  for (name in c("file", "gzfile", "bzfile", "xzfile", "unz", "path.expand", "normalizePath")) {
    formal <- names(formals(baseenv()[[name]]))
    note <- as.call(c(note_files, as.name(formal[1L]), if ("open" %in% formal) quote(open)))
    rewrite(name, function(body) call("{", note, body))
  }
  for (name in c("list.files", "dir")) {
    rewrite(name, function(body) as.call(c(note_listing, body, quote(path), quote(recursive))))
  }
  rewrite("Sys.glob", function(body) as.call(c(function(found) note_listing(found, dirname(found), FALSE), body)))
}

rewrite <- function(name, change) {
  f <- baseenv()[[name]]
  body(f) <- change(body(f))
  unlockBinding(name, baseenv())
  assign(name, f, baseenv())
  lockBinding(name, baseenv())
}

# A listing counts as the pattern "folder/*.ext" for each kind of file found, so that a new file of its kind shows.
note_listing <- function(found, folders, recursive) {
  kinds <- unique(sub("^.*[.]", ".", grep("[^/][.][[:alnum:]]+$", found, value = TRUE, useBytes = TRUE), useBytes = TRUE))
  if (length(kinds) && !any(basename(found) %in% basename(as.character(state$written)))) {
    note_read(outer(absolute(unique(folders)), kinds, paste, sep = if (isTRUE(recursive)) "/**/*" else "/*"))
  }
  found
}

note_files <- function(paths, open = "") {
  if (!is.character(paths) || !is.character(open) || length(state$files) > 1e5) return()
  paths <- sub("^file://", "", paths[!is.na(paths)], useBytes = TRUE)
  if (isTRUE(startsWith(open, "w"))) {
    state$written <- c(state$written, absolute(paths))
  } else {
    note_read(absolute(paths[file.exists(paths) & !dir.exists(paths)]))
  }
}

note_read <- function(paths) {
  for (own in c(R.home(), .libPaths(), tempdir())) paths <- paths[!startsWith(paths, paste0(own, "/"))]
  state$files <- unique(c(state$files, paths[!paths %in% state$written & validUTF8(paths)]))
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
