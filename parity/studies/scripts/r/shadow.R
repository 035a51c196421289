# Sends what a script writes outside its copy to that path's twin, under the root of its copy.

most_links <- 40L  # in a chain

# Returns the function that ends it.
shadow <- function(base, root, untouched) {
  exists <- file.exists
  is_folder <- dir.exists
  make_folder <- dir.create
  copy <- file.copy
  home <- Sys.getenv("HOME")
  own <- c("/dev/", "/proc/", "/sys/", paste0(c(base, tempdir(), normalizePath(tempdir())), "/"))
  removed <- character()
  active <- TRUE
  has_links <- FALSE  # of the script's making; those that were copied lead to copies

  # Moves each path that leads out of the copy. Without `follow`, a link at its end is itself what is meant.
  moving <- function(move, follow = TRUE) function(paths) {
    if (!active || !is.character(paths)) return(paths)
    active <<- FALSE
    on.exit(active <<- TRUE)
    for (at in which(!is.na(paths))) {
      real <- outside(paths[at])
      for (link in seq_len(if (has_links) most_links else 0L)) {
        beyond <- outside(resolved(if (is.null(real)) paths[at] else paste0(root, real), follow))
        if (is.null(beyond)) break
        real <- beyond
      }
      if (!is.null(real)) paths[at] <- move(real, paste0(root, real))
    }
    paths
  }
  # A relative path cannot leave the copy, but by a link.
  outside <- function(path) {
    if (startsWith(path, "file:///")) path <- substring(path, 8L)
    if (startsWith(path, "~/")) path <- paste0(home, substring(path, 2L))
    if (startsWith(path, "/") && !any(startsWith(paste0(path, "/"), own)) && !is_cache(path)) path
  }
  # Packages keep theirs in the home's hidden folders.
  is_cache <- function(real) {
    startsWith(real, paste0(home, "/.")) && !is_folder(paste0(root, home, sub("(.)/.*", "\\1", substring(real, nchar(home) + 1L))))
  }
  is_removed <- function(real) length(removed) && any(startsWith(paste0(real, "/"), paste0(removed, "/")))
  made <- function(real, twin) {
    if (exists(twin) || is_removed(real)) return(twin)
    if (is_folder(real)) make_folder(twin, FALSE, recursive = TRUE)
    if (is_folder(dirname(real))) make_folder(dirname(twin), FALSE, recursive = TRUE)
    if (!is_folder(real) && exists(real) && copy(real, twin)) Sys.setFileTime(twin, .POSIXct(untouched))
    twin
  }
  change <- moving(made)
  create <- moving(made, follow = FALSE)
  link <- function(paths) {
    has_links <<- TRUE
    create(paths)
  }
  remove <- moving(follow = FALSE, function(real, twin) {
    made(real, twin)
    removed <<- c(removed, sub("/+$", "", real))
    twin
  })
  read <- moving(function(real, twin) {
    is_own <- exists(twin) && (!exists(real) || !is_folder(twin) && unclass(file.mtime(twin)) != untouched)
    if (is_own || is_removed(real)) twin else real
  })
  # `file(path)` may be opened later, for either use.
  connect <- function(path, open, undecided) {
    if (any(grepl("[wa+]", open)) || undecided && identical(open, "")) change(path) else read(path)
  }

  for (name in c("file", "gzfile", "bzfile", "xzfile", "fifo")) {
    divert(baseenv(), name, description = as.call(c(connect, quote(description), quote(open), name == "file")))
  }
  divert(baseenv(), "dir.exists", paths = read)
  divert(baseenv(), "list.files", path = read)
  divert(baseenv(), "dir.create", path = change)
  divert(baseenv(), "unlink", x = remove)
  divert(baseenv(), "file.copy", from = read, to = change)
  divert(baseenv(), "file.append", file1 = change, file2 = read)
  divert(baseenv(), "file.rename", from = remove, to = create)
  divert(baseenv(), "file.link", from = change, to = create)
  divert(baseenv(), "file.symlink", to = link)
  divert(baseenv(), "Sys.chmod", paths = change)
  divert(baseenv(), "Sys.setFileTime", path = change)
  Map(divert_dots, c("file.exists", "file.create", "file.remove"), c(read, change, remove))
  # These open files without a connection.
  for (name in c("pdf", "postscript", "xfig", "pictex", "bitmap")) divert_in("grDevices", name, file = change)
  for (name in c("png", "jpeg", "bmp", "tiff", "svg", "cairo_pdf", "cairo_ps")) divert_in("grDevices", name, filename = change)
  for (name in c("Rprof", "Rprofmem")) divert_in("utils", name, filename = change)
  divert_in("utils", "download.file", destfile = change)
  divert_in("utils", "unzip", zipfile = read, exdir = change)
  divert_in("utils", "untar", tarfile = read, exdir = change)
  divert_in("utils", "zip", zipfile = change)
  divert_in("utils", "tar", tarfile = change)
  for (name in c("write.dta", "write.dbf")) divert_in("foreign", name, file = change)
  for (name in c("vroom_write", "vroom_write_lines")) divert_in("vroom", name, file = change)  # for readr
  divert_in("vroom", "vroom", file = read)
  divert_in("data.table", "fwrite", file = change)
  divert_in("data.table", "fread", input = read, file = read)
  divert_in("writexl", "write_xlsx", path = change)
  function() active <<- FALSE
}

# The path without its links, though it may not exist yet.
resolved <- function(path, follow = TRUE, left = most_links) {
  if (dirname(path) == path || basename(path) %in% c(".", "..")) return(normalizePath(path, mustWork = FALSE))
  folder <- sub("/$", "", resolved(dirname(path), TRUE, left))
  target <- if (follow && left) Sys.readlink(file.path(folder, basename(path))) else ""
  if (target %in% c("", NA)) return(file.path(folder, basename(path)))
  resolved(if (startsWith(target, "/")) target else file.path(folder, target), TRUE, left - 1L)
}

# In a package, now or as it is loaded.
divert_in <- function(package, name, ...) {
  list(package, name, ...)  # forced before a loop moves on
  change <- function(env) divert(env, name, ...)
  if (!isNamespaceLoaded(package)) return(setHook(packageEvent(package), function(...) change(asNamespace(package))))
  change(asNamespace(package))
  if (paste0("package:", package) %in% search()) change(as.environment(paste0("package:", package)))
}

# Each named argument of the function first passes through the function, or the call, that is given for it.
divert <- function(env, name, ...) {
  f <- env[[name]]
  if (is.null(f)) return()  # not in this version
  moves <- Map(function(argument, move) {
    bquote(if (!missing(.(argument))) .(argument) <- .(if (is.call(move)) move else as.call(c(move, argument))))
  }, lapply(...names(), as.name), list(...))
  body(f) <- as.call(c(as.name("{"), moves, body(f)))
  replace_in(env, name, f)
}

divert_dots <- function(name, move) {
  f <- baseenv()[[name]]
  body(f) <- do.call(substitute, list(body(f), list(c = function(...) move(c(...)))))
  replace_in(baseenv(), name, f)
}
