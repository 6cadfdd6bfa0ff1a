/* Plain numbers, and the arguments of calls on files, as strace writes them. */
#include "questions/format/call_forms.h"

#define PERMISSION_BITS 0777U
#define TIME_NOW 0x3fffffffU
#define TIME_OMITTED 0x3ffffffeU

extern const struct name_set access_modes_names, arm_status_flags_names, descriptor_flags_names,
    file_types_names, status_flags_names;

FORM(signed)
{
    text_signed(value->text, value->number);
    return true;
}

FORM(octal)
{
    render_octal(value->text, value->bits);
    return true;
}

FORM(hex)
{
    render_hex(value->text, value->bits);
    return true;
}

FORM(pointer)
{
    render_pointer(value->text, value->bits);
    return true;
}

/* Text with commas between its items. */
FORM(list)
{
    text_char(value->text, '[');
    render_escaped(value->text, param_text(&value->param));
    text_string(value->text, value->is_cut ? "," CUT_MARK "]" : "]");
    return true;
}

FORM(descriptor)
{
    render_descriptor(value->event, value->text, value->number);
    return true;
}

FORM(descriptor_pair)
{
    text_char(value->text, '[');
    show_descriptor(value);
    text_string(value->text, ", ");
    render_descriptor(value->event, value->text, other_number(value->event, SCAP_P_fd2, -1));
    text_char(value->text, ']');
    return true;
}

FORM(creation_mode)
{
    int64_t flags = other_number(value->event, SCAP_P_flags, -1);
    return (flags & (SCAP_FILE_FLAGS_O_CREAT | SCAP_FILE_FLAGS_O_TMPFILE)) && show_octal(value);
}

FORM(file_mode)
{
    if (value->bits & ~PERMISSION_BITS) {
        render_names(value->text, &file_types_names, value->bits & ~PERMISSION_BITS);
        text_char(value->text, '|');
    }
    render_octal(value->text, value->bits & PERMISSION_BITS);
    return true;
}

FORM(device)
{
    text_string(value->text, "makedev(");
    render_hex(value->text, value->bits >> 8 & 0xfff);
    text_string(value->text, ", ");
    render_hex(value->text, (value->bits & 0xff) | (value->bits >> 12 & 0xfff00));
    text_char(value->text, ')');
    return true;
}

FORM(nanoseconds)
{
    if (value->bits != TIME_NOW && value->bits != TIME_OMITTED)
        return show_signed(value);
    text_string(value->text, value->bits == TIME_NOW ? "UTIME_NOW" : "UTIME_OMIT");
    return true;
}

static void render_status_flags(const struct call_value *value)
{
    const uint32_t access_mode = 3, bits = (uint32_t)value->bits;
    render_names(value->text, &access_modes_names, bits & access_mode);
    if (bits & ~access_mode)
        text_char(value->text, '|');
    render_names(value->text,
                 origin_is_arm(value->event->sinsp) ? &arm_status_flags_names : &status_flags_names,
                 bits & ~access_mode);
}

FORM(fcntl_argument)
{
    switch (other_number(value->event, SCAP_P_cmd, -1)) {
    case SCAP_FCNTL_COMMANDS_F_GETFD:
    case SCAP_FCNTL_COMMANDS_F_GETFL:
    case SCAP_FCNTL_COMMANDS_F_GETOWN:
    case SCAP_FCNTL_COMMANDS_F_GETSIG:
    case SCAP_FCNTL_COMMANDS_F_GETLEASE:
    case SCAP_FCNTL_COMMANDS_F_GETPIPE_SZ:
        return false;
    case SCAP_FCNTL_COMMANDS_F_SETFD:
        render_flags_or_zero(value->text, &descriptor_flags_names, (uint32_t)value->bits);
        return true;
    case SCAP_FCNTL_COMMANDS_F_SETFL:
        render_status_flags(value);
        return true;
    case SCAP_FCNTL_COMMANDS_F_DUPFD:
    case SCAP_FCNTL_COMMANDS_F_DUPFD_CLOEXEC:
    case SCAP_FCNTL_COMMANDS_F_SETOWN:
    case SCAP_FCNTL_COMMANDS_F_SETPIPE_SZ:
        text_signed(value->text, (int32_t)value->bits);
        return true;
    default:
        return show_hex(value);
    }
}

FORM(fcntl_result)
{
    int64_t command = other_number(value->event, SCAP_P_cmd, -1);
    if (command == SCAP_FCNTL_COMMANDS_F_DUPFD || command == SCAP_FCNTL_COMMANDS_F_DUPFD_CLOEXEC)
        return show_descriptor(value);
    if (command != SCAP_FCNTL_COMMANDS_F_GETFL && (command != SCAP_FCNTL_COMMANDS_F_GETFD || !value->bits))
        return show_signed(value);
    render_hex(value->text, value->bits);
    text_string(value->text, " (flags ");
    if (command == SCAP_FCNTL_COMMANDS_F_GETFL)
        render_status_flags(value);
    else
        render_names(value->text, &descriptor_flags_names, value->bits);
    text_char(value->text, ')');
    return true;
}
