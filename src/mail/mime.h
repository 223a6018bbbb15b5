/*
 * The encodings that keep a message to short lines of ASCII, whatever it says.
 * Lines end in LF, as sendmail expects. No encoded body holds "=_", so a
 * boundary that does can never be forged.
 */
#pragma once

#include "gpuacct/base/buffer.h"
#include "mail/mailbox.h"

void mime_add_base64(struct buffer *out, struct span bytes);
void mime_add_quoted_printable(struct buffer *out, struct span text);

/* A header of ASCII words that must stay as they are, folded at its spaces. */
void mime_add_header(struct buffer *out, const char *name, const char *words);

/* A header of one address, after a name of any bytes, which may be empty. */
void mime_add_mailbox_header(struct buffer *out, const char *name, struct mailbox mailbox);

/* A header of free text, of any bytes. */
void mime_add_text_header(struct buffer *out, const char *name, const char *text);
