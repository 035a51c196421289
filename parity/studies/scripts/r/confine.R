# Stand-ins for the functions that would leave the copy, end R, or need a screen.

replace_in <- function(env, name, f) {
  unlockBinding(name, env)
  assign(name, f, env)
  lockBinding(name, env)
}

confine <- function(start, base, root) {
  move <- setwd
  inside <- function(folder) any(startsWith(paste0(folder, "/"), paste0(c(base, normalizePath(tempdir())), "/")))
  replace_in(baseenv(), "setwd", function(dir) {
    # These ask an editor, or the user, where the script is.
    asks <- any(c("rstudioapi", "getActiveDocumentContext", "getSourceEditorContext", "ofile", "choose.dir") %in% all.names(substitute(dir)))
    if (asks) dir <- dirname(flow$script)
    if (!is.character(dir) || length(dir) != 1L || !(dir.exists(dir) || grepl("^([/~\\\\]|[A-Za-z]:)", dir))) return(move(dir))
    real <- if (dir.exists(dir)) normalizePath(dir, mustWork = FALSE)
    if (!is.null(real) && inside(real)) return(move(real))
    if (!is.null(real) && dir.exists(paste0(root, real))) return(move(paste0(root, real)))
    flow$redirected <- c(flow$redirected, dir)
    move(likeliest_folder(dir, start))
  })
  for (name in c("quit", "q")) {
    replace_in(baseenv(), name, function(save = "default", status = 0, runLast = TRUE) invokeRestart("parity_quit", status))
  }
}

# For "C:/study/data": the working folder's "study/data" or "data", or else the working folder.
likeliest_folder <- function(foreign, start) {
  parts <- setdiff(strsplit(foreign, "[/\\\\]+")[[1L]], c("", ".."))
  if (identical(parts[length(parts)], basename(start))) return(start)
  tails <- vapply(seq_along(parts), function(from) paste(c(start, parts[from:length(parts)]), collapse = "/"), "")
  c(tails[dir.exists(tails)], start)[1L]
}

# Only the script's own code sees these.
stand_in <- function(script) {
  flow$script <- script
  window <- function(...) grDevices::pdf(NULL)
  nothing <- function(...) invisible()
  attach(name = "parity:script", warn.conflicts = FALSE, list(
    x11 = window, X11 = window, windows = window, win.graph = window, quartz = window,
    View = nothing, install.packages = nothing,
    commandArgs = function(trailingOnly = FALSE) if (trailingOnly) character() else c("R", paste0("--file=", script)),
    sys.nframe = function() max(0L, sys.parent() - flow$depth)
  ))
}

# Its variables count as the script's.
keep_frame_of_main <- function() {
  main <- globalenv()$main
  if (typeof(main) != "closure" || identical(main, flow$main)) return()
  flow$main_body <- body(main)
  keep <- function(frame) flow$frame <- frame
  body(main) <- call("{", as.call(c(keep, quote(base::environment()))), body(main))
  assign("main", flow$main <- main, globalenv())
}
