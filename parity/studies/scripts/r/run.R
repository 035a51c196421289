# Runs a script as Rscript would, but inside its copy, and keeps what it leaves behind.

# `folders` are the working folder and those above it. The last holds the whole copy, whose root is `padding` below.
run_script <- function(script, folders, padding, untouched, suffixes) {
  start <- folders[[1L]]
  base <- folders[[length(folders)]]
  root <- file.path(base, padding)
  list(script, untouched, suffixes)  # forced before the variables that hold them go
  rm(list = ls(globalenv(), all.names = TRUE), envir = globalenv())
  before <- files_under(base)
  setwd(start)
  Sys.setenv(PWD = start)
  confine(start, base, root)
  stand_in(script)
  end_shadow <- shadow(base, root, untouched)

  sink(nullfile())
  failure <- tryCatch(withRestarts(run_statements(script), parity_quit = quit_failure), error = describe_failure)
  closeAllConnections()
  grDevices::graphics.off()
  options(warn = 0L)
  end_shadow()

  now <- files_under(base)
  written <- now[unclass(file.mtime(now)) != untouched]
  tables <- written[sub(".*[.]", ".", sub("[.]gz$", "", tolower(written))) %in% suffixes]
  contents <- lapply(tables, function(file) readBin(file, "raw", file.size(file)))
  restore(before, union(written, setdiff(now, before)), root)
  if (!is.null(failure)) return(lapply(failure, gsub, pattern = root, replacement = "", fixed = TRUE))
  found <- c(variables(base), list(redirected = flow$redirected, written = from_folder(start, written)))
  c(lapply(found, as.list), list(tables = structure(contents, names = from_folder(start, tables))))
}

run_statements <- function(script) {
  lines <- readLines(script, encoding = "UTF-8", warn = FALSE)
  statements <- withCallingHandlers(
    parse(text = lines, srcfile = srcfilecopy(basename(script), lines), keep.source = TRUE),
    error = function(e) if (!all(validUTF8(lines))) stop("line ", which.min(validUTF8(lines)), " is not in UTF-8: save it so.")
  )
  for (at in seq_along(statements)) {
    flow$line <- attr(statements, "srcref")[[at]][1L]
    followed(statements[[at]], function(statement) {
      flow$depth <- sys.nframe() + 3L  # withVisible and eval's two frames
      outcome <- withVisible(eval(statement, globalenv()))
      if (outcome$visible) (if (isS4(outcome$value)) methods::show else print)(outcome$value)
      outcome$visible
    })
    keep_frame_of_main()
  }
}

quit_failure <- function(status) {
  if (!isTRUE(status == 0)) describe_failure(simpleError(paste("it quit with status", status)))
}

describe_failure <- function(error) {
  call <- if (!is.null(flow$line) && is.call(error$call) && !identical(error$call[[1L]], quote(eval))) deparse(error$call, nlines = 1L)
  list(
    error = iconv(paste(c(call, conditionMessage(error)), collapse = ": "), "UTF-8", "UTF-8", sub = "byte"),
    line = if (is.null(flow$line)) "" else paste(" at line", flow$line),
    package = if (inherits(error, "packageNotFoundError")) error$package else ""
  )
}

list_unwatched <- attr(list.files, "unwatched")  # a recording does not depend on what this finds

# Not through links, which may lead in a circle.
files_under <- function(folder) {
  paths <- list_unwatched(folder, all.files = TRUE, full.names = TRUE, no.. = TRUE)
  paths <- paths[Sys.readlink(paths) %in% ""]
  c(paths[!dir.exists(paths)], unlist(lapply(paths[dir.exists(paths)], files_under)))
}

from_folder <- function(folder, paths) {
  vapply(paths, USE.NAMES = FALSE, FUN.VALUE = "", function(path) {
    up <- ""
    while (!startsWith(path, paste0(folder, "/"))) {
      folder <- dirname(folder)
      up <- paste0(up, "../")
    }
    paste0(up, substring(path, nchar(folder) + 2L))
  })
}

# A recording notes the files that were read as they are after the call, and a replay finds them as they were before.
restore <- function(before, written, root) {
  unlink(written, expand = FALSE)
  for (file in before[!file.exists(before)]) {
    dir.create(dirname(file), showWarnings = FALSE, recursive = TRUE)
    file.create(file)
    file.append(file, substring(file, nchar(root) + 1L))
  }
}
